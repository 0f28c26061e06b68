"""What the cache has for a report, and why it lacks the rest."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from reportgen.execution.cache import Cache
from reportgen.execution.jobs import Built, Job
from reportgen.execution.preparation import Prepared
from reportgen.plan.fingerprints import digest
from reportgen.plan.tasks import Plan

_CHANGES = {
    "software": "reportgen or a library changed",
    "data": "the data changed",
    "options": "its options changed",
    "results": "a result changes",
    "sources": "the data source changed",
    "wording": "titles, labels, notes or parameters changed",
    "layout": "the paper, detail or time stamp changed",
    "templates": "a template or the theme changed",
    "groups": "a group changed",
    "past": "the period or its history changed",
}


@dataclass(frozen=True)
class Reuse:
    """Holds only keys, so that a plan's rows can be let go while its job is out."""

    cache: Cache
    file_keys: Mapping[str, str]
    task_keys: Mapping[str, str]
    record_key: str
    record: Mapping[str, Any]
    """The parts of every key, which are kept so that a later `plan` can say which of them changed."""

    @classmethod
    def of(cls, prepared: Prepared, plan: Plan) -> "Reuse":
        if not prepared.cache.enabled:
            return cls(prepared.cache, {}, {}, "", {})
        path = prepared.spec.source.path
        return cls(
            prepared.cache,
            {form: plan.key(form) for form in (*plan.formats, "json")},
            {task.name: task.key for task in plan.tasks},
            digest((str(path and path.resolve()), plan.batch)),
            {"report": plan.parts, "tasks": {task.name: task.parts for task in plan.tasks}},
        )

    def files(self, touch: bool = True) -> dict[str, bytes]:
        """All of them, or none."""
        found = {form: content for form, key in self.file_keys.items() if (content := self.cache.get(key, touch))}
        return found if len(found) == len(self.file_keys) else {}

    def job(self, plan: Plan) -> Job:
        return Job(plan, {name: content for name, key in self.task_keys.items() if (content := self.cache.get(key))})

    def keep(self, built: Built, complete: bool) -> None:
        """A report with a failure in it is built again next time, in case the cause has passed."""
        for name in self.task_keys.keys() & built.computed.keys():
            self.cache.put(self.task_keys[name], built.computed[name])
        for form in self.file_keys if complete else ():
            self.cache.put(self.file_keys[form], built.contents[form])
        self.note_run()

    def note_run(self) -> None:
        if (record := json.dumps(self.record).encode()) != self.cache.get(self.record_key):
            self.cache.put(self.record_key, record)

    def why_compute(self, name: str) -> str | None:
        """None if the result is cached."""
        if self.cache.enabled and self.cache.get(self.task_keys[name], touch=False):
            return None
        return self._why("tasks", name)

    def why_render(self) -> str | None:
        return None if self.files(touch=False) else self._why("report")

    def _why(self, *keys: str) -> str:
        if not self.cache.enabled:
            return "the cache is off"
        then, now = json.loads(self.cache.get(self.record_key, touch=False) or "{}"), self.record
        for key in keys:
            then, now = then.get(key, {}), now[key]
        if not then:
            return "it has not run before"
        changes = [words for part, words in _CHANGES.items() if then.get(part) != now.get(part)]
        return "; ".join(changes) or "the cache has no whole copy of it"
