"""A server that speaks OpenAI's embeddings format."""

import asyncio
import os
from collections.abc import Sequence

import httpx
import numpy as np

from smith_tui.api import ToolError, http_client
from smith_tui.plugins.semantic.store import Vectors

_PATIENCE = 120
_WAITS = (1, 5, 20)
"""Seconds."""
_BUSY = (429, 502, 503, 504)


class Endpoint:
    """Making one blocks."""

    batch = 32

    def __init__(self, base_url: str, model: str, key_variable: str) -> None:
        self._model = model
        self._key = os.environ.get(key_variable, "").strip()
        if key_variable and not (self._key and self._key.isascii() and self._key.isprintable()):
            raise ToolError(f"The variable {key_variable}, which [plugin.semantic] names, does not hold a key.")
        try:
            self._url = httpx.URL(base_url.rstrip("/").removesuffix("/embeddings") + "/embeddings")
            self._client = http_client(str(self._url))
            self._client.headers.update({"Authorization": f"Bearer {self._key}"} if self._key else {})
        except (httpx.InvalidURL, ValueError, OSError) as error:
            raise ToolError(f"Cannot use the base_url of [plugin.semantic]: {error}") from None
        self._name = f"The embeddings server at {self._url.netloc.decode()}"
        self.identity = f"{self._url.host}{self._url.path} {model}"

    async def embed(self, texts: Sequence[str]) -> Vectors:
        response = await self._post(texts)
        for wait in _WAITS:
            if response.status_code not in _BUSY:
                break
            asked = response.headers.get("Retry-After", "")
            await asyncio.sleep(min(int(asked[:6]), 60) if asked.isdecimal() else wait)
            response = await self._post(texts)
        if response.status_code != 200:
            text = response.text.replace(self._key, "[key]") if self._key else response.text
            raise ToolError(f"{self._name} answered {response.status_code}: {' '.join(text[:300].split())}")
        return await asyncio.to_thread(self._vectors, response, len(texts))

    async def close(self) -> None:
        await self._client.aclose()

    async def _post(self, texts: Sequence[str]) -> httpx.Response:
        try:
            async with asyncio.timeout(_PATIENCE):
                return await self._client.post(self._url, json={"model": self._model, "input": list(texts)})
        except TimeoutError:
            raise ToolError(f"{self._name} gave no answer in {_PATIENCE:g} s.") from None
        except httpx.HTTPError as error:
            raise ToolError(f"{self._name} could not be reached: {error or type(error).__name__}") from None

    def _vectors(self, response: httpx.Response, count: int) -> Vectors:
        try:
            rows = sorted(response.json()["data"], key=lambda row: row.get("index", 0))
            vectors = np.array([row["embedding"] for row in rows], np.float32)
            if vectors.ndim == 2 and len(vectors) == count and vectors.size and np.isfinite(vectors).all():
                return vectors
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            pass
        raise ToolError(f"{self._name} did not answer with one vector for each text.")
