"""An uploaded form, read within the server's limits."""

import asyncio
from collections.abc import Awaitable
from typing import IO, Any

import numpy as np
from aiohttp import BodyPartReader, web
from aiohttp.http import HttpProcessingError

from edge_spec.audio.reading import SAMPLE_RATE, read_blocks
from edge_spec.audio.splitting import WINDOW
from edge_spec.serve.service import Limits, Refusal, Service

_CHUNK_BYTES = 1 << 18
Fields = dict[str, list[str]]  # a list repeats its name
_MOST_FIELDS, _FIELD_BYTES, _FORM_BYTES = 256, 16_384, 65_536


async def read_form(request: web.Request, upload: IO[bytes], limits: Limits) -> Fields:
    """The text fields. The file goes to `upload`, and its name is never used."""
    too_large = Refusal(
        413,
        "file_too_large",
        f"The upload is over {limits.upload_bytes} bytes. "
        "Compress or split it, or raise the server's --max-upload-mb.",
        "file",
    )
    most_bytes = limits.upload_bytes + _FORM_BYTES
    if (request.content_length or 0) > most_bytes:
        raise too_large
    if request.content_type != "multipart/form-data":
        raise Refusal(400, "invalid_form", "Send multipart/form-data, with the audio as file.")

    async def in_time(reading: Awaitable[Any]) -> Any:
        read = await asyncio.wait_for(reading, limits.idle_seconds)
        if request.content.total_bytes > most_bytes:
            raise too_large
        return read

    fields: Fields = {}
    try:
        form = await request.multipart()
        for _ in range(_MOST_FIELDS):
            if (part := await in_time(form.next())) is None:
                break
            if not isinstance(part, BodyPartReader) or part.name == "file" and upload.tell():
                raise ValueError("it holds more than one file")
            value = bytearray()
            while not part.at_eof():
                chunk = await in_time(part.read_chunk(_CHUNK_BYTES))
                if part.name == "file":
                    upload.write(chunk)
                elif len(value := value + chunk) > _FIELD_BYTES:
                    raise ValueError(f"a field is over {_FIELD_BYTES} bytes")
            fields.setdefault((part.name or "").removesuffix("[]"), []).append(value.decode())
        else:
            raise ValueError(f"it has {_MOST_FIELDS} fields or more")
    except asyncio.TimeoutError:
        message = f"Nothing came for {limits.idle_seconds:g} s. Send the request again."
        raise Refusal(408, "idle_timeout", message) from None
    except (OSError, web.RequestPayloadError) as error:
        message = f"The upload broke off ({error!s:.200}). Send it again."
        raise Refusal(400, "invalid_form", message) from error
    except (ValueError, AssertionError, RuntimeError, HttpProcessingError) as error:
        message = f"Cannot read the form: {error!s:.200}. Send file and short text fields."
        raise Refusal(400, "invalid_form", message) from error
    if not upload.tell():
        raise Refusal(400, "missing_file", "There is no audio. Send it as file.", "file")
    return fields


def measure(upload: IO[bytes], service: Service) -> tuple[np.ndarray | IO[bytes], float]:
    """The audio and its seconds, counted by decoding it: a header can say anything."""
    upload.seek(0)
    blocks, count = [np.zeros(0, np.float32)], 0
    for block in read_blocks(upload):
        count += len(block)
        service.check_length(count)
        if count <= WINDOW:
            blocks.append(block)
    upload.seek(0)
    # Long audio is decoded again as it is needed, to keep it out of memory.
    return np.concatenate(blocks) if count <= WINDOW else upload, count / SAMPLE_RATE
