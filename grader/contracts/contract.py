"""The one builder. Every contract is a preset of it: a driver, its checks, and the mistakes that they can name."""

import difflib
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypedDict, Unpack

from grader.checks.claims import Claim, Findings, Judge, Trial
from grader.checks.declare import AuthorsLine, Check, Probe, Unit
from grader.checks.mistakes import Variant, Wrapper
from grader.checks.situations import WITHOUT_LAYER
from grader.checks.types.base import Cases, CheckType, HasProperty, MatchesReference, Role
from grader.checks.types.growth import Axes
from grader.checks.types.loop_free import LoopFree
from grader.contracts.driver import Driver, Inputs, sizes_of
from grader.contracts.exploring import Offer, Unusual, Vary, explored, fairly
from grader.results import Kind
from grader.text import Text, _

SIZES = [(7, 5, 3, 4, 6, 2), (4, 9, 6, 3, 5, 7), (12, 15, 10, 2, 3, 4)]
"""Within a case all sizes differ, so that no axis can stand in for another."""
USUAL_LABELS = {"N": _("samples"), "D": _("features"), "C": _("classes")}
DECLARED_LAST = ("numerical_gradient", "second_call", "unusual_inputs", "loop_free", "own_loops")
OF_A_NEW_CHECK = ("like", "inputs", "cases", "outputs", "judge", "strength")
"""With none of these, a name that is close to a stock check's is a misspelling, and adds no check."""
OF_THE_DRIVER = ("inputs", "outputs", "strength")


class Tuning(TypedDict, total=False):
    """What to change in one of a contract's checks. Under a new name and with a `title`, it adds a check."""

    id: str
    title: str
    like: str
    """For a new check: the contract's check whose probe it uses."""
    inputs: Inputs
    outputs: Sequence[str]
    """Which of the results it looks at."""
    strength: float
    """The value of the penalty's argument."""
    judge: Judge
    cases: Cases
    kind: Kind
    weight: float
    after: Sequence[str | Unit | Check]
    """A string names an earlier check of the contract, or is `unit.check` for a layer's forward pass."""
    requires: Sequence[str | Check]
    ordinary: bool
    seconds: float
    tolerance: float
    threshold: float
    settings: Sequence[str]


class Terms(TypedDict, total=False):
    """What every contract takes."""

    cases: Cases
    vary: Vary
    """The values of a setting, or of a size in place of the usual ones."""
    unusual: Unusual
    """For a situation: None to rule it out, True to ask for it, other inputs, or other cases."""
    checks: Mapping[str, Tuning | float | None]
    """A number is a weight, and None drops the check."""
    mistakes: Mapping[str, str | None]
    """Another id for a stock mistake, or None to drop it."""
    via: Callable[[Any], Any]
    """From the unit to the thing under test, as for a function that returns a class."""
    after: Sequence[Unit]
    """The units that this one calls. A mistake in one of those is not charged again here."""
    tolerance: float
    loop_free: bool | Mapping[str, str]
    """A mapping says what each size counts."""
    cap: Mapping[str, int]
    naive: Unit


class Contract:
    """Unless the author gives cases, each size that the driver's `inputs` takes gets its own small values."""

    def __init__(self, unit: Unit, driver: Any, terms: Terms, related: Iterable[Unit] = ()) -> None:
        if unknown := terms.keys() - Terms.__optional_keys__:
            raise TypeError(f"a contract takes no `{min(unknown)}`")
        if unit.target is None:
            raise ValueError(f"{unit.id} needs a target to have a contract")
        self.unit, self.driver, self.terms = unit, driver, terms
        self.cases = terms.get("cases") or usual_cases(driver.inputs)
        self._renames = dict(terms.get("mistakes", {}))
        self._place = _authors_line()
        self._named: dict[str, Check | None] = {check.name: check for each in related for check in each.checks}
        self._stock: dict[str, tuple[Probe, CheckType, Tuning]] = {}
        self._offers: dict[str, Offer] = {}
        self._known: set[str] = set()

    def declare(
        self, name: str, title: str, probe: Probe, check_type: CheckType | None = None, /, **defaults: Unpack[Tuning]
    ) -> None:
        """By default it compares with the reference. The author's tuning goes over the defaults."""
        check_type, defaults["title"] = check_type or MatchesReference(), title
        self._stock[name] = probe, check_type, defaults
        tuning = self.terms.get("checks", {}).get(name, Tuning())
        if tuning is None:
            self._named[name] = None
            return
        if isinstance(tuning, int | float):
            tuning = Tuning(weight=tuning)
        if unknown := tuning.keys() - Tuning.__optional_keys__:
            raise TypeError(f"the check `{name}` takes no `{min(unknown)}`")
        shared = {"id": name, "cases": self.cases, "tolerance": self.terms.get("tolerance")}
        check = self._check(probe, check_type, shared | defaults | tuning, self._offers.get(name))
        self._named[name] = self._named[check.id] = self.unit.add(check)

    def require(self, name: str, title: str, probe: Probe, judge: Judge, /, **defaults: Unpack[Tuning]) -> None:
        """A check of a property, which the judge decides."""
        self.declare(name, title, probe, HasProperty(), **Tuning(kind="behaviour", judge=judge) | defaults)

    def explore(
        self,
        offer: Offer,
        probe: Probe,
        check_type: CheckType | None = None,
        name: str = "unusual_inputs",
        /,
        **defaults: Unpack[Tuning],
    ) -> None:
        """A check whose cases are a space, around its first case. It relies on the checks that the unit has so far."""
        self._offers[name] = offer
        title = defaults.pop("title", _("It works on all the inputs that the statement allows."))
        usual = Tuning(kind="behaviour", weight=0.5, after=self.unit.correctness)
        self.declare(name, title, probe, check_type, **usual | defaults)

    def declare_added(self, usual_probe: Probe, /, **defaults: Unpack[Tuning]) -> None:
        """The author's own checks. Unless they say otherwise, they rely on those that the unit has so far."""
        usual = Tuning(kind="behaviour", after=self.unit.correctness) | defaults
        for name, tuning in self.terms.get("checks", {}).items():
            is_stock = name in self._named or name in DECLARED_LAST
            if is_stock or not isinstance(tuning, dict) or "title" not in tuning:
                continue
            meant = difflib.get_close_matches(name, [*self._named, *DECLARED_LAST], 1, 0.75)
            if meant and tuning.keys().isdisjoint(OF_A_NEW_CHECK):
                raise ValueError(f"the contract of {self.unit.id} has no check `{name}`. Did you mean `{meant[0]}`?")
            if "like" not in tuning:
                self.declare(name, "", usual_probe, HasProperty() if "judge" in tuning else None, **usual)
            elif tuning["like"] in self._stock:
                probe, check_type, its_defaults = self._stock[tuning["like"]]
                self.declare(name, "", probe, check_type, **its_defaults)
            else:
                raise self._unknown(tuning["like"])

    def declare_loop_free(self, probe: Probe, /, **defaults: Unpack[Tuning]) -> None:
        labels = self.terms.get("loop_free", False)
        if not labels:
            self._named["loop_free"] = None
            return
        if labels is True:
            sizes = sizes_of(self.driver.inputs)
            labels = {size: USUAL_LABELS.get(size, _("values along `{axis}`", axis=size)) for size in sizes}
        marked = {size: label if isinstance(label, Text) else Text(label) for size, label in labels.items()}
        axes = Axes(marked, self.terms.get("cap", {}))
        title = defaults.pop("title", _("There is no loop over the data."))
        usual = Tuning(kind="vectorization", cases=axes.timed())
        self.declare("loop_free", title, probe, LoopFree(axes, self.terms.get("naive")), **usual | defaults)

    def know(self, mistake: str, hint: str, *forms: Wrapper) -> None:
        """Each form makes the mistake in the reference. Without forms, it is one that a judge names."""
        self._known.add(mistake)
        variant_id = self._renames.get(mistake, mistake)
        if variant_id is None or (forms and "via" in self.terms):
            return
        self.unit.hints[variant_id] = hint
        for form, wrapper in enumerate(forms, start=1):
            variant = Variant(variant_id, hint, unit=self.unit.id, form=-form, wrapper=wrapper, place=str(self._place))
            self.unit.variants.append(variant)

    def close(self, causes: Mapping[str, str] | None = None, may_rename: Iterable[str] = ()) -> None:
        """`causes` are the mistakes that its judges name. A name that the author misspelled is refused."""
        for cause, hint in (causes or {}).items():
            self.know(cause, hint)
        for name in self.terms.get("checks", {}).keys() - self._named.keys():
            raise self._unknown(name)
        if self.terms.get("vary") and not self._offers:
            raise TypeError(f"the contract of {self.unit.id} takes no `vary`")
        known = sorted({*self._known, *may_rename})
        for name in self._renames.keys() - known:
            raise ValueError(f"the contract of {self.unit.id} has no mistake `{name}`. It has: {', '.join(known)}")

    def _check(self, probe: Probe, check_type: CheckType, settings: dict[str, Any], offer: Offer | None) -> Check:
        driver: Driver = replace(self.driver, **{key: settings.pop(key) for key in OF_THE_DRIVER if key in settings})
        title, judge = settings.pop("title"), settings.pop("judge", Trial.same_as_reference)
        has_exact_gradients = self.terms.get("checks", {}).get("numerical_gradient", 1) is not None
        is_about_results = check_type.role is Role.COMPARISON and settings.get("kind") != "advice"
        probes = [probe, driver.self_test(probe) if has_exact_gradients and is_about_results else None]
        if offer:
            declared = self.terms.get("unusual", {}), self.terms.get("vary", {})
            settings["cases"], player = explored(driver, settings["cases"][0], offer, *declared)
            probes, judge = [each and partial(player.play, each) for each in probes], partial(fairly, judge)
        bound = [each and partial(_bound, each, driver, self.terms.get("via")) for each in probes]
        settings.pop("like", None)
        for key in ("after", "requires"):
            settings[key] = self._resolved(settings.get(key, ()))
        settings["after"] += self.terms.get("after", ())
        assert bound[0] is not None
        return Check(
            unit=self.unit,
            title=title if isinstance(title, Text) else Text(title),
            type=check_type,
            probe=bound[0],
            against_itself=bound[1],
            judge=partial(_with_causes_renamed, judge, self._renames),
            place=self._place,
            is_from_a_contract=True,
            has_layers=driver.has_layers,
            **settings,
        )

    def _resolved(self, relied_on: Iterable[str | Unit | Check]) -> list[Unit | Check]:
        found: list[Unit | Check] = []
        for each in relied_on:
            if not isinstance(each, str):
                found.append(each)
            elif each not in self._named:
                raise self._unknown(each)
            elif check := self._named[each]:
                found.append(check)
        return found

    def _unknown(self, name: str) -> ValueError:
        known = ", ".join(self._named)
        return ValueError(
            f"the contract of {self.unit.id} has no check `{name}`. It has: {known}. A new one needs a title"
        )


def usual_cases(inputs: Inputs) -> Cases:
    names = sizes_of(inputs)
    return [dict(zip(names, sizes, strict=False)) for sizes in SIZES] if names else [{}]


def _bound(
    probe: Probe, driver: Driver, via: Callable[[Any], Any] | None, code: Any, /, *args: Any, **case: Any
) -> Any:
    if via and (code := via(code)) is None:
        raise NotImplementedError
    if WITHOUT_LAYER in case:
        driver = replace(driver, without_layer=case.pop(WITHOUT_LAYER))
    return probe(driver, code, *args, **case)


def _with_causes_renamed(judge: Judge, renames: Mapping[str, str | None], trial: Trial) -> Findings:
    for finding in judge(trial):
        if isinstance(finding, Claim) and finding.cause is not None:
            yield replace(finding, cause=renames.get(finding.cause, finding.cause))
        else:
            yield finding


def _authors_line() -> AuthorsLine:
    frame = inspect.currentframe()
    while frame and frame.f_back and Path(frame.f_code.co_filename).is_relative_to(Path(__file__).parent):
        frame = frame.f_back
    assert frame is not None
    return AuthorsLine(Path(frame.f_code.co_filename), frame.f_lineno)
