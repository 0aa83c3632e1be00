"""POSTs to the daemon's /api/v1/events over one kept-alive connection."""

from __future__ import annotations

import http.client
import os
import re
import ssl
from pathlib import Path
from urllib.parse import urlsplit

from ._transport import LineTransport, Refused, Unavailable

_EVENTS_PATH = "/api/v1/events"
_TIMEOUT = 10.0
# 503 is the daemon's; a proxy in front of it says the same with the others.
_TRY_AGAIN = (408, 429, 502, 503, 504)


class HttpTransport(LineTransport):
    def __init__(self, address: str, token_file: str | os.PathLike[str] | None, tls: ssl.SSLContext | None) -> None:
        super().__init__(address)
        url = urlsplit(address)
        if not url.hostname or "@" in url.netloc or url.port == 0:
            raise ValueError("expected http://HOST:PORT or https://HOST:PORT; a token goes in token_file")
        self._host = url.netloc
        self._path = url.path.rstrip("/").removesuffix(_EVENTS_PATH) + _EVENTS_PATH
        self._tls = (tls or ssl.create_default_context()) if url.scheme == "https" else None
        self._headers = {"Content-Type": "application/x-ndjson"}
        if token_file is not None:
            token = Path(token_file).read_bytes().strip()
            # http.client would quote a malformed header, secret and all, in its error.
            if not re.fullmatch(rb"[ -~]+", token):
                raise ValueError(f"{token_file} is not a token: expected one line of printable ASCII")
            self._headers["Authorization"] = "Bearer " + token.decode()

    def open(self, source: str) -> None:
        super().open(source)
        self._connection = (http.client.HTTPSConnection(self._host, timeout=_TIMEOUT, context=self._tls) if self._tls
                            else http.client.HTTPConnection(self._host, timeout=_TIMEOUT))

    def send_message(self, message: bytes, count: int) -> None:
        try:
            self._connection.request("POST", self._path, message, self._headers)
            response = self._connection.getresponse()
            answer = f"HTTP {response.status}: {response.read()[:500].decode(errors='replace').strip()}"
        except (OSError, http.client.HTTPException) as error:
            self._connection.close()
            raise Unavailable(str(error)) from None
        if response.status in _TRY_AGAIN:
            raise Unavailable(answer)
        if response.status == 422:  # The other lines counted, and the daemon counts these as rejected.
            self.warn(answer)
        elif response.status != 200:
            raise Refused(answer, count)

    def close(self, timeout: float) -> None:
        self._connection.close()
