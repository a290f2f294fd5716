"""`check`: all that can be said of how right a field is."""

from dataclasses import asdict
from typing import Any

from sinr_viewer.analysis.accuracy import describe_errors, describe_fit, errors_against, is_field
from sinr_viewer.analysis.equivariance import equivariance_error, worst_equivariance
from sinr_viewer.data import Dataset, read
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.module import SINR
from sinr_viewer.geometry import Transform


class Report(dict[str, Any]):
    """Figures by name. It prints as text."""

    preface = ""

    def __str__(self) -> str:
        lines = [self.preface]
        if "against" in self:
            lines.append(describe_errors(self["against"], f"Against {self['data']}"))
        for key, where in (("equivariance", "the largest over random poses"), ("equivariance_at_pose", "at this pose")):
            if key in self:
                lines += [f"Equivariance error, {where}:", *(f"  {k}: {error:.1e}" for k, error in self[key].items())]
        return "\n".join(filter(None, lines))


def check(
    field: FieldLike | SINR, *, against: Any = None, pose: Transform | None = None, time: float | None = None
) -> Report:
    """Returns a dict of errors, which prints as text: those that the fit stored, and the equivariance error.

    With data or a field to check `against`, it has the errors against that too, in this `pose` and at this `time`.
    """
    field = field.as_field() if isinstance(field, SINR) else field
    report = Report(name=field.about.name, fit=asdict(field.about.fit), equivariance=worst_equivariance(field))
    data = getattr(field, "source", None)
    report.preface = data.summary() if isinstance(data, Dataset) else describe_fit(field.about.fit)
    if pose is not None:
        report["equivariance_at_pose"] = equivariance_error(field, pose, time=time)
    if against is not None:
        data = against if is_field(against) else read(against)
        report.update(data=data.about.name, against=errors_against(field if pose is None else pose @ field, data))
    return report
