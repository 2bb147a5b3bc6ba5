from ..runtime.support import fake  # noqa: F401
