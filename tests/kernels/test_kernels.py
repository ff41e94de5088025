"""Every kernel path that this CPU supports, against numpy."""

import copy
import ctypes
import math
import subprocess
import sys
import threading

import numpy as np
import pytest

from edge_spec import EdgeSpecError
from edge_spec.kernels import cpu, layout, proving
from edge_spec.kernels.layout import aligned, key_memory
from edge_spec.kernels.library import load_library
from edge_spec.kernels.program import FloatMatrix, Int8Matrix, Int8Rows, KeyRange, Program, new_span
from edge_spec.kernels.team import Team
from edge_spec.whisper.merging import Merging


@pytest.fixture(scope="module", params=cpu.supported_paths())
def team(request):
    return Team(load_library(request.param), 2)


def run(program):
    with program.team.awake():
        program.run()


def multiply(team, x, weights, action=layout.STORE):
    """The product with unit column scales, the int8 rows that went into it, and their scales."""
    rows, depth = x.shape
    matrix = Int8Matrix.pack(weights, np.ones(len(weights)), np.zeros(len(weights)))
    int8, out = Int8Rows(rows, depth), aligned((rows, len(matrix.bias)))
    program, span = Program(team), new_span(0, rows)
    program.linear(span, x, int8, matrix, out, action)
    run(program)
    return out[:, : len(weights)], int8.values.reshape(rows, depth), int8.scales[:, None]


def assert_exact(team, x, weights):
    out, rounded, scales = multiply(team, x, weights)
    sums = rounded.astype(np.int64) @ weights.astype(np.int64).T
    np.testing.assert_array_equal(out, sums.astype(np.float32) * scales)
    assert np.all(np.abs(rounded * scales - x) <= 0.501 * scales)


@pytest.mark.parametrize("rows", [1, 2, 3, 4, 5, 6, 7, 13, 151])
def test_int8_product_equals_integer_numpy(team, rows):
    random = np.random.default_rng(rows)
    weights = random.integers(-128, 128, (130, 384), dtype=np.int8)
    assert_exact(team, random.standard_normal((rows, 384), np.float32), weights)


def test_extreme_values_do_not_saturate(team):
    patterns = [(1, 1), (-1, -1), (1, -1), (-1, 1), (1, 0), (0, -1), (1, 0.004), (0, 0)]
    x = np.tile(np.array(patterns, np.float32), 2560)  # as deep as the largest model's products
    extremes = [(a, b) for a in (127, -127, -128, 0) for b in (127, -127, -128, 0)]
    weights = np.tile(np.array(extremes, np.int8), 2560)
    for size in (1, 1e-12, 1e12):
        assert_exact(team, x * np.float32(size), weights)


def test_inputs_that_line_up_with_the_weights_do_not_overflow(team):
    """The worst case for the 16-bit sums: each row is one column's weights, or their negative."""
    random = np.random.default_rng(0)
    for density in (0.1, 0.3, 1):
        weights = random.integers(-127, 128, (64, 256)) * (random.random((64, 256)) < density)
        rows = np.vstack([weights, -weights]).astype(np.float32)
        assert_exact(team, rows, weights.astype(np.int8))


def bound_logits(team, x, is_positive, scales):
    groups = len(scales) // 64
    bounds, peaks, program = (
        aligned((len(x), len(scales))),
        aligned((len(x), groups)),
        Program(team),
    )
    signs, bias = layout.pack_sketch(is_positive), aligned(len(scales))
    terms = program.bound_logits(new_span(0, len(x)), x, signs, scales, bias, bounds, peaks)
    run(program)
    np.testing.assert_array_equal(peaks, bounds.reshape(len(x), groups, 64).max(axis=2))
    return bounds, terms


@pytest.mark.parametrize(("rows", "width"), [(1, 128), (2, 384), (3, 128), (9, 1280)])
def test_the_sketch_adds_rounded_inputs_by_their_signs(team, rows, width):
    random = np.random.default_rng(rows)
    x = random.standard_normal((rows, width), np.float32)
    x[1:2] = 3  # equal inputs all round the same way, which is the most that a byte must hold
    is_positive, scales = random.random((18 * 64, width)) < 0.5, np.float32(random.random(18 * 64))
    is_positive[:rows], is_positive[-rows:] = x > 0, x < 0
    bounds, terms = bound_logits(team, x, is_positive, scales)
    unit, margin = terms[:, :1] / 2, terms[:, 2:]
    assert np.all(unit < 0.42 * np.abs(x).mean(axis=1, keepdims=True))
    products = np.rint(x / unit) * unit @ (2.0 * is_positive - 1).T
    np.testing.assert_allclose(bounds, (products + margin) * scales, atol=2e-3)


def test_a_bound_is_seldom_below_its_logit_and_not_far_above(team):
    random = np.random.default_rng(0)
    weights = random.standard_normal((4096, 256), np.float32) * random.uniform(1, 4, (4096, 1))
    x = np.float32(random.standard_normal((16, 256)))
    scales = np.float32(np.square(weights).sum(axis=1) / np.abs(weights).sum(axis=1))
    bounds, terms = bound_logits(team, x, weights > 0, scales)
    slack = (bounds - x @ weights.T) / (terms[:, 2:] * scales) * 3.5
    assert slack.mean() == pytest.approx(3.5, abs=0.1) and slack.std() == pytest.approx(1, abs=0.05)


def test_float_product_and_gelu(team):
    random = np.random.default_rng(1)
    x, weights, bias = (random.standard_normal(s, np.float32) for s in ((101, 37), (70, 37), 70))
    x[0] *= 1000
    program, out = Program(team), aligned((101, 128))
    matrix = FloatMatrix(layout.pack_floats(weights), layout.pack_columns(bias))
    program.multiply_floats(new_span(0, 101), x, matrix, out, layout.GELU)
    run(program)
    plain = x.astype(float) @ weights.T + bias
    expected = plain * np.vectorize(math.erfc)(-plain / math.sqrt(2)) / 2
    np.testing.assert_allclose(out[:, :70], expected, rtol=1e-4, atol=1e-5)


def test_layer_norm(team):
    random = np.random.default_rng(2)
    x, norm = (random.standard_normal((rows, 384), np.float32) + 5 for rows in (9, 2))
    program, out = Program(team), aligned(x.shape)
    program.add("layer_norm", new_span(0, 9), 4, x=x, width=384, norm=norm, out=out)
    run(program)
    standard = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
    np.testing.assert_allclose(out, standard * norm[0] + norm[1], atol=1e-4)


@pytest.mark.parametrize(("keys", "unused"), [(1, 0), (15, 3), (64, 64), (65, 70), (1500, 128)])
def test_attention_weighs_the_padding_by_its_bias(team, keys, unused):
    random, stored = np.random.default_rng(keys), layout.PADDING_KEYS
    source = random.standard_normal((stored + layout.MOST_KEYS, 256), np.float32)
    bias = np.r_[np.full(unused, layout.MASKED), np.log(random.integers(1, 30, stored - unused))]
    queries, out = 3 * random.standard_normal((53, 128), np.float32), aligned((53, 128))
    padding, memory, key_range = key_memory(128, stored), key_memory(128), KeyRange()
    key_range.select(bias, keys)
    program = Program(team)
    program.store_keys(new_span(0, stored), source, padding)
    program.store_keys(new_span(0, keys), source[stored:], memory)
    program.attend_audio(new_span(0, 53), queries, padding, memory, key_range, out)
    run(program)
    used = source[: stored + keys]
    for head in (slice(0, 64), slice(64, 128)):
        weights = np.exp(queries[:, head] @ used[:, head].T / 8 + np.r_[bias, np.zeros(keys)])
        expected = weights / weights.sum(1, keepdims=True) @ used[:, 128:][:, head]
        np.testing.assert_allclose(out[:, head], expected, atol=1e-2)  # values have 12 bits


@pytest.mark.parametrize("size", [0, 1e-3, -100])
def test_attention_cannot_overflow_or_see_past_its_keys(team, size):
    """Equal values make every integer as large as it can be."""
    source, out = np.full((128, 128), size, np.float32), aligned((7, 64))
    source[100:] = np.nan
    memory, key_range, program = key_memory(64), KeyRange(), Program(team)
    key_range.select(np.full(layout.PADDING_KEYS, layout.MASKED), 100)
    program.store_keys(new_span(0, 100), source, memory)
    program.attend_audio(new_span(0, 7), source / 100, None, memory, key_range, out)
    run(program)
    np.testing.assert_allclose(out, size, rtol=1e-3)


def test_every_task_runs_once_while_teams_compete():
    def add_up(totals):
        team, out = Team(load_library(), 2), aligned((200, 320))
        matrix = FloatMatrix(layout.pack_floats(np.ones((320, 1))), aligned(320))
        program, span = Program(team), new_span()
        program.multiply_floats(span, np.ones((200, 1), np.float32), matrix, out, layout.ADD)
        for rows in list(range(201)) * 5:
            span[1] = rows
            run(program)
        totals.append(out)

    totals = []
    callers = [threading.Thread(target=add_up, args=(totals,)) for _ in range(4)]
    for caller in callers:
        caller.start()
    for caller in callers:
        caller.join()
    assert len(totals) == 4
    assert all((out == 5 * np.arange(200, 0, -1)[:, None]).all() for out in totals)


def test_a_step_refuses_an_argument_that_its_kernel_lacks(team):
    x = aligned((1, 16))
    with pytest.raises(TypeError, match="stride"):
        Program(team).add("layer_norm", new_span(), 4, x=x, width=16, norm=x, out=x, stride=16)


def test_a_path_that_the_cpu_lacks_is_refused(monkeypatch):
    monkeypatch.setattr(cpu, "_host_features", lambda: frozenset(cpu.FEATURES["avx2"]))
    assert cpu.supported_paths() == ["avx2", "portable"]
    with pytest.raises(EdgeSpecError, match="cannot run the 'avx-vnni' kernels"):
        load_library("avx-vnni")
    monkeypatch.setenv("EDGE_SPEC_KERNELS", "portable")
    assert cpu.choose_path() == "portable"


@pytest.mark.parametrize(
    ("group", "files", "cpus"),
    [
        ("0::/", {"cpu.max": "150000 100000\n"}, 1.5),
        ("0::/", {"cpu.max": "max 100000\n"}, math.inf),
        ("0::/system.slice/a.service", {"system.slice/a.service/cpu.max": "250000 100000"}, 2.5),
        ("0::/a/b", {"a/cpu.max": "100000 100000", "a/b/cpu.max": "300000 100000"}, 1),
        ("0::/a", {"b/cpu.max": "100000 100000"}, math.inf),
        ("3:cpu,cpuacct:/a", {"cpu/cpu.cfs_quota_us": "200", "cpu/cpu.cfs_period_us": "100"}, 2),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, math.inf),
        ("", {}, math.inf),
    ],
)
def test_the_quota_of_the_processs_own_control_group(tmp_path, group, files, cpus):
    for name, content in {"self": group, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert cpu._cgroup_quota(tmp_path, tmp_path / "self") == cpus


@pytest.mark.parametrize("quota", [0.5, 1.9])
def test_a_quota_is_rounded_down(monkeypatch, quota):
    monkeypatch.setattr(cpu, "_cgroup_quota", lambda: quota)
    assert cpu.usable_cpus() == 1


@pytest.mark.parametrize("kernel", ["int8_product", "bound_logits"])
def test_a_path_that_multiplies_wrongly_gives_way_to_the_next(kernel, monkeypatch, caplog):
    broken = copy.copy(load_library("portable"))
    nothing = ctypes.CFUNCTYPE(None)(lambda: None)
    broken.addresses = broken.addresses | {kernel: ctypes.cast(nothing, ctypes.c_void_p).value}
    monkeypatch.setattr(cpu, "supported_paths", lambda: ["broken", "portable"])
    libraries = {"broken": broken, "portable": load_library("portable")}
    monkeypatch.setattr(proving, "load_library", libraries.get)
    monkeypatch.delenv("EDGE_SPEC_KERNELS", raising=False)
    assert proving.proven_library() is libraries["portable"] and "broken kernels" in caplog.text
    with pytest.raises(EdgeSpecError, match="compute wrongly"):
        proving.proven_library("broken")


def test_a_cpu_too_old_for_numpy_is_named_before_numpy_loads():
    program = (
        "import importlib.metadata as m, sys; from edge_spec.kernels import cpu;"
        "cpu._host_features = lambda: {'sse2'}; m.version = lambda name: '2.4.0';"
        "from edge_spec.cli.main import main; main(['doctor']); print('numpy' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "lacks ssse3" in done.stderr and done.stdout == "False\n"


@pytest.mark.parametrize("rows", [1, 64, 66, 200])
def test_merging_keeps_the_order_and_the_weighted_means(team, rows):
    random = np.random.default_rng(rows)
    sounds = random.standard_normal((rows, 128), np.float32)
    given = sounds[np.sort(random.integers(0, rows, rows))] + 0.05 * sounds  # with repeats
    x, span, keys, program = given.copy(), new_span(0, rows), KeyRange(), Program(team)
    keys.select(np.zeros(layout.PADDING_KEYS), rows)
    merging = Merging(3, span, keys)
    for _ in range(3):
        merging.add_step(program, x)
    merging.reset(True)
    run(program)
    sizes, kept = merging.sizes, span[1]
    assert sizes.sum() == rows and (kept < 0.8 * rows if rows > 99 else kept == min(rows, 64))
    np.testing.assert_allclose(x[:kept].repeat(sizes, axis=0), given, atol=0.4)  # only the alike
    means = np.add.reduceat(given, sizes.cumsum() - sizes) / sizes[:, None]
    np.testing.assert_allclose(x[:kept], means, atol=1e-5)
    weights = np.exp(keys.bias[layout.PADDING_KEYS :])
    np.testing.assert_allclose(weights, np.pad(sizes, (0, len(weights) - kept)), rtol=1e-5)
