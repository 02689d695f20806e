"""`leafsight audit`"""

import json

from leafsight.cli.options import Data, Format, Report, TableOrJson
from leafsight.files import check_replaceable
from leafsight.progress import say


def audit(data: Data, output_format: Format = TableOrJson.TABLE, report: Report = None) -> None:
    """Find copies, poor photos, telling backgrounds and likely wrong labels. Changes no photo."""
    from leafsight.datasets import read_as_typed

    if report:
        check_replaceable(report)
    examples = read_as_typed(data)
    from leafsight.audit import checks
    from leafsight.audit.write_up import audit_text, write_audit_report

    findings, root = checks.audit(examples), (data if data.is_dir() else data.parent).resolve()
    as_json = output_format is TableOrJson.JSON
    print(json.dumps(vars(findings), default=vars) if as_json else audit_text(findings, root))
    if report:
        write_audit_report(report, findings, root)
        say(f"Wrote {report}.")
