"""Real tiny on the bundled synthetic clips, clean and in noise. Each mode must do its own work."""

from functools import cache

import numpy as np
import pytest
from engine_tools import CORPUS, TEXTS, clip, recognizer

from edge_spec.text.scoring import count_errors, pooled


@cache
def results(mode, noisy):
    heard = []
    for seed, name in enumerate([*TEXTS] * (4 if noisy else 1)):
        noise = np.random.default_rng(seed).normal(0, 0.35 * clip(name).std(), len(clip(name)))
        samples = clip(name) + noisy * noise.astype(np.float32)
        mapped = recognizer(token_map=CORPUS, mode=mode, letters=False)
        heard.append((TEXTS[name], mapped.transcribe(samples)))
    return heard


def errors(mode, noisy=True):
    return pooled(count_errors(text, result.text) for text, result in results(mode, noisy))


@pytest.mark.parametrize("mode", ["exact", "guided", "fast"])
def test_clean_speech_has_no_error(mode):
    assert errors(mode, noisy=False).count == 0


def test_exact_holds_up_in_noise():
    assert 0 < errors("exact").rate < 0.2


def test_guided_mends_a_good_part_of_what_noise_does():
    assert errors("guided").count <= 0.6 * errors("exact").count


def test_fast_takes_fewer_passes_and_is_no_worse():
    fast, exact = (sum(r.stats.passes for _, r in results(m, True)) for m in ("fast", "exact"))
    assert fast < exact and errors("fast").count <= errors("exact").count
