from .support import fake  # noqa: F401
