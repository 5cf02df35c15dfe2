"""A fix's preview, as both the gate and the runner take it."""

import hashlib
import os

import msgspec
from msgspec.structs import replace

from notgreen.model.fixes import Fix, Options, Preview, Refused
from notgreen.readings.calls import Call
from notgreen.readings.scope import Scope


def preview_offer(scope: Scope, offer: Call, options: Options) -> Preview:
    return preview_fix(offer(scope), options)


def preview_fix(fix: Fix, options: Options) -> Preview:
    preview = fix.preview(options)
    if unwanted := set(msgspec.to_builtins(options)).difference(preview.options):
        raise Refused(f"this fix does not take --{min(unwanted).replace('_', '-')}")
    # Digests pass through redaction unchanged, and give nothing away.
    return replace(preview, fingerprint=_digest(preview.fingerprint), lock=_digest(preview.lock))


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:24]
