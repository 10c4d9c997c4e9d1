"""Every failure, in OpenAI's error shape."""

import errno
import logging
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from thinkpersona.errors import InputError, RunError

log = logging.getLogger(__name__)

_CODES = {401: "invalid_api_key", 404: "not_found", 429: "rate_limit_exceeded"}


def described(error: BaseException) -> tuple[int, dict[str, Any]]:
    match error:
        case HTTPException():
            status, message = error.status_code, error.detail
        case RequestValidationError():
            fault = error.errors()[0]
            where = ".".join(map(str, fault["loc"]))
            status, message = 400, f"{where}: {fault['msg']}. Mend the request."
        case InputError():
            status, message = 400, str(error)
        case RunError():
            status, message = 500, str(error)
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            status, message = 500, "The disk is full. Free some space, and try again."
        case OSError():
            status, message = 500, f"{error.strerror}. Check the disk's space and permissions."
        case _:
            log.error("Unexpected failure: %r", error)
            status, message = 500, "Something unexpected went wrong. Try again."
    kind = "invalid_request_error" if status < 500 else "server_error"
    message = message.encode(errors="replace").decode()
    return status, {
        "error": {"message": message, "type": kind, "param": None, "code": _CODES.get(status)}
    }
