"""How a column is named on the page."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Variable:
    name: str
    declared_label: str = ""
    unit: str = ""

    @property
    def label(self) -> str:
        return self.declared_label or self.name

    @property
    def heading(self) -> str:
        """Capitalised, unless that could change its meaning, as in pH or a column's own name."""
        first_word = self.declared_label.partition(" ")[0]
        plain = len(first_word) > 2 and first_word.isalpha() and first_word.islower() and first_word[0] < "Ā"
        return self.label[0].upper() + self.label[1:] if plain else self.label

    def level(self, name: str) -> str:
        """A level such as 2 or "yes" means nothing without its column."""
        if name.lower() in ("yes", "no", "true", "false"):
            return f"{self.label} “{name}”"
        unit = f"\u00a0{self.unit}" if self.unit and name[0].isdigit() and name[-1].isdigit() else ""
        return f"{self.label} {name}{unit}" if name[0].isdigit() or len(name) == 1 else name

    @property
    def axis(self) -> str:
        return f"{self.heading} ({self.unit})" if self.unit else self.heading
