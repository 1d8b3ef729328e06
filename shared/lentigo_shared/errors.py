"""Errors whose message is written for the person who has to fix the cause."""


class LentigoError(Exception):
    """Bad input or a bad state of the machine, told in one line."""


class NotFoundError(LentigoError):
    """The record does not exist, or the caller must not learn that it does."""


class ConflictError(LentigoError):
    """The request is well formed, but the record's present state forbids it."""


class DeniedError(LentigoError):
    """The password, token, code or certificate is not accepted."""


class UnavailableError(LentigoError):
    """The cause can pass, such as a full disk or a rate limit: try again later."""


def first_line(error: BaseException) -> str:
    """The cause as a library or its driver names it. Later lines can quote a patient's record."""
    return str(getattr(error, "orig", error)).partition("\n")[0]
