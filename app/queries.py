"""A query parameter that a route does not know is refused, since it would be ignored in silence."""

from collections.abc import Iterable, Sequence

from fastapi import Request

from peakmix.errors import PeakmixError, listed, quoted


def refuse_unknown(given: Iterable[str], known: Sequence[str]) -> None:
    """Names the first that is not `known`."""
    for name in given:
        if name not in known:
            takes = f"It takes {listed(known)}." if known else "It takes none."
            message = f"This route has no query parameter {quoted(name)}. {takes}"
            raise PeakmixError("invalid_request", message)


async def check_query(request: Request) -> None:
    """Against the API's own reference. The page is not in it, and may have any."""
    calls = request.app.openapi()["paths"].get(request.scope["route"].path, {})
    if call := calls.get(request.method.lower()):
        known = [each["name"] for each in call.get("parameters", ()) if each["in"] == "query"]
        refuse_unknown(request.query_params, known)
