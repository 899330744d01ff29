import dataclasses
import textwrap

import pytest

from grader.course.course import BUNDLED, Course
from grader.course.solution import REGION
from grader.grading.context import open_context
from grader.grading.pipeline import grade
from grader.running.variants import apply_variants
from grader.submission.files import Files

pytestmark = pytest.mark.slow

LECTURE = {
    "momentum": "lecture-momentum",
    "adagrad": "lecture-magnitudes",
    "rmsprop": "lecture-magnitudes",
    "adam": "lecture-magnitudes",
    "xavier": "fan-in-xavier",
    "numerical_gradient": "lecture-differences",
}

# Other ways to be right, as the bodies of the units. Most compute in float32, or change their arguments.
REWRITTEN = {
    "sigmoid": """
        A = 1 / (1 + np.exp(-H.astype(np.float32)))
        return [A, dA * (A - A * A)]""",
    "tanh": """
        up, down = np.exp(np.float32(H)), np.exp(-np.float32(H))
        return (up - down) / (up + down), 4 * dA / (up + down) ** 2""",
    "relu": """
        dA[H < 0] = 0
        H[H < 0] = 0
        return H, dA""",
    "leaky_relu": "return np.maximum(alpha * H, H), dA * (alpha + (1 - alpha) * np.heaviside(H, 0.5))",
    "prelu": """
        dalpha = np.einsum("nd,nd->d", dA, H * (H <= 0))[None]
        return np.maximum(alpha * H, H).astype(np.float32), np.where(H >= 0, dA, dA * alpha), dalpha""",
    "elu": """
        A = (H > 0) * H + (H <= 0) * alpha * np.expm1(H)
        return A, dA * np.where(A > 0, 1, A + alpha)""",
    "numerical_gradient": """
        x = x.astype(np.float32)
        flat, gradient = x.reshape(-1), []
        for i, old in enumerate(flat.copy()):
            flat[i] = old + h
            above = np.float32(f(x))
            flat[i] = old - h
            gradient.append((above - np.float32(f(x))) / h / 2)
            flat[i] = old
        return np.reshape(gradient, x.shape)""",
    "xavier": """
        bound = (6 / (fan_in + fan_out)) ** 0.5
        return np.random.default_rng().uniform(-bound, bound, (fan_in, fan_out))""",
    "he": "return np.random.normal(0, (fan_in / 2) ** -0.5, (fan_out, fan_in)).astype(np.float32).T",
    "momentum": """
        for key in params:
            self.velocity[key] = np.float32(self.momentum * self.velocity.get(key, 0) - self.lr * grads[key])
            params[key] += self.velocity[key]""",
    "adagrad": """
        for key, w in params.items():
            total = self.squares.setdefault(key, np.zeros(w.shape, np.float32))
            total += np.square(grads[key])
            grads[key] /= np.sqrt(total + self.eps)
            w -= self.lr * grads[key]
        return params""",
    "rmsprop": """
        for key, g in grads.items():
            old = self.squares.get(key, 0)
            self.squares[key] = np.float32(old + (1 - self.decay) * (g * g - old))
            params[key] = np.float32(params[key] - self.lr / (self.eps + self.squares[key] ** 0.5) * g)
        return params""",
    "adam": """
        self.t += 1
        rate = self.lr * np.sqrt(1 - np.float32(self.beta2) ** self.t) / (1 - self.beta1**self.t)
        v, s = self.velocity, self.squares
        for key, g in grads.items():
            v[key] = np.float32(self.beta1 * v.get(key, 0) + (1 - self.beta1) * g)
            s[key] = np.float32(self.beta2 * s.get(key, 0) + (1 - self.beta2) * g * g)
        return {key: np.float32(w - rate * v[key] / (np.sqrt(s[key]) + self.eps)) for key, w in params.items()}""",
}

ACTIVATIONS = ("sigmoid", "tanh", "relu", "leaky_relu", "elu")
OPTIMIZERS = ("momentum", "adagrad", "rmsprop", "adam")
STUBS = {
    "nothing": dict.fromkeys(REWRITTEN, "pass"),
    "input": dict.fromkeys(ACTIVATIONS, "return H, dA")
    | dict.fromkeys(OPTIMIZERS, "return params")
    | {"prelu": "return H, dA, alpha", "numerical_gradient": "return x"},
    "zeros": dict.fromkeys(ACTIVATIONS, "return 0 * H, 0 * H")
    | dict.fromkeys(OPTIMIZERS, "return {key: 0 * w for key, w in params.items()}")
    | dict.fromkeys(("xavier", "he"), "return np.zeros((fan_in, fan_out))")
    | {"prelu": "return 0 * H, 0 * H, 0 * alpha", "numerical_gradient": "return 0 * x"},
}


@pytest.fixture(scope="module")
def context():
    course = Course(BUNDLED)
    with open_context(course.load("tp-optim"), course.rubric(course.rubric_path("tp-optim"))) as context:
        yield context


def graded(context, files, units):
    return {unit.id: unit for unit in grade(context, Files.of(files), "test", only=list(units)).units}


def with_bodies(context, bodies):
    files = dict(context.loaded.solution)
    for unit, body in bodies.items():
        target = context.loaded.assignment.units[unit].target
        text = files[target.file]
        region = REGION.search(text, text.index(f" {target.name}"))
        code = textwrap.indent(textwrap.dedent(body), region[1])
        files[target.file] = f"{text[: region.start()]}{code}\n{text[region.end() :]}"
    return graded(context, files, bodies)


def with_variants(context, *choices):
    """Each choice is a unit and the name of a variant, whose first form is applied."""
    loaded = context.loaded
    variants = [next(v for v in loaded.variants if (v.unit, v.id) == choice) for choice in choices]
    return graded(context, apply_variants(loaded.solution, loaded.assignment, variants), dict(choices))


def diagnoses(unit):
    return {check.diagnosis for check in unit.checks} - {None}


def test_correct_work_written_in_other_ways_passes(context):
    units = with_bodies(context, REWRITTEN)

    assert [(name, check.id, check.message) for name, unit in units.items() for check in unit.faults] == []
    assert sum(unit.score for unit in units.values()) == pytest.approx(10)


def test_the_lectures_forms_are_accepted_by_default(context):
    for name, unit in with_variants(context, *LECTURE.items()).items():
        assert (unit.score, diagnoses(unit)) == (unit.max_score, {LECTURE[name]})


def test_the_rubric_can_refuse_the_lectures_forms(context):
    strict = dataclasses.replace(context, rubric=context.rubric.model_copy(update={"accept": []}))
    forms = [(name, LECTURE[name]) for name in ("momentum", "rmsprop", "numerical_gradient")]

    for name, unit in with_variants(strict, *forms).items():
        assert 0 < unit.score < unit.max_score
        assert diagnoses(unit) == {LECTURE[name]}


@pytest.mark.parametrize("stubs", STUBS.values(), ids=STUBS)
def test_stubs_earn_nothing(context, stubs):
    for name, unit in with_bodies(context, stubs).items():
        assert (name, unit.score, {check.status for check in unit.checks}) == (name, 0, {"missing"})


def test_a_slip_on_top_of_the_lectures_form_is_named(context):
    units = with_variants(context, ("rmsprop", "lecture-magnitudes"), ("rmsprop", "state-not-kept"))

    assert diagnoses(units["rmsprop"]) == {"state-not-kept"}


def test_a_wrong_update_in_place_is_not_taken_for_a_stub(context):
    (unit,) = with_bodies(context, {"momentum": REWRITTEN["momentum"].replace("+=", "-=")}).values()

    assert diagnoses(unit) == {"gradient-ascent"}
    assert 0 < unit.score < unit.max_score


def test_a_loop_over_the_rows_costs_only_its_own_check(context):
    body = """
        for key, g in grads.items():
            velocity = self.velocity.setdefault(key, np.zeros(g.shape))
            for i in range(len(g)):
                velocity[i] = self.momentum * velocity[i] + g[i]
        return {key: w - self.lr * self.velocity[key] for key, w in params.items()}"""

    (unit,) = with_bodies(context, {"momentum": body}).values()

    assert [(check.id, check.diagnosis) for check in unit.faults] == [("loop_free", "loop")]


def test_the_path_is_drawn_beside_the_references(context):
    unit = with_variants(context, ("momentum", "nesterov"))["momentum"]

    (chart,) = next(check for check in unit.checks if check.id == "path").evidence.charts
    *contours, ours, theirs = chart.series
    assert ({each.role for each in contours}, ours.role, theirs.role) == ({"guide"}, "student", "reference")
    assert (ours.y[0], len(ours.y)) == (theirs.y[0], len(theirs.y))
    assert ours.y != theirs.y
