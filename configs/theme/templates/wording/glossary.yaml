checks: Can it be trusted?
trust_ok: Sound
