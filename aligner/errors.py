"""The one error that the engine raises for bad input."""


class InputError(ValueError):
    """Input that cannot be used. `code` is stable; `detail` names the cause and the cure."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail
