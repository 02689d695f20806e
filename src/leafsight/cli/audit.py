"""`leafsight audit`"""

import json
from pathlib import Path

import click

from leafsight import api
from leafsight.cli import options


@click.command(epilog=options.DATA_EPILOG)
@options.data
@options.table_or_json
@options.report
def audit(data: Path, output_format: str, report: Path | None) -> None:
    """Find copies, poor photos and likely wrong labels. Changes no photo."""
    findings = api.audit(data, report=report)
    from leafsight.auditing.report import audit_text, root_of

    as_json = output_format == "json"
    print(
        json.dumps(vars(findings), default=vars) if as_json else audit_text(findings, root_of(data))
    )
