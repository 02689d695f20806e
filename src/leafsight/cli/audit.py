"""`leafsight audit`"""

import json
from pathlib import Path

import click

from leafsight.cli import options
from leafsight.support.files import check_replaceable
from leafsight.support.progress import say


@click.command(epilog=options.DATA_EPILOG)
@options.data
@options.table_or_json
@options.report
def audit(data: Path, output_format: str, report: Path | None) -> None:
    """Find copies, poor photos and likely wrong labels. Changes no photo."""
    from leafsight.datasets.reading import read_as_typed

    if report:
        check_replaceable(report)
    examples = read_as_typed(data)
    from leafsight.audit import checks
    from leafsight.audit.report import audit_text, write_audit_report

    findings, root = checks.audit(examples), (data if data.is_dir() else data.parent).resolve()
    as_json = output_format == "json"
    print(json.dumps(vars(findings), default=vars) if as_json else audit_text(findings, root))
    if report:
        write_audit_report(report, findings, root)
        say(f"Wrote {report}.")
