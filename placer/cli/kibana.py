"""`placer kibana`"""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from placer.cli.options import Index
from placer.errors import UsageError
from placer.writers.overwriting import refuse_overwriting


def kibana(
    index: Index,
    url: Annotated[
        str, typer.Option("--kibana", metavar="URL", help="Kibana, with /s/SPACE for a space.")
    ] = "http://localhost:5601",
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the objects of an earlier run.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option(help="Write the objects to this .ndjson file instead.")
    ] = None,
) -> None:
    """Install data views and a dashboard for an index on Elasticsearch.

    Example: placer kibana --index http://localhost:9200/flickr
    """
    from placer.engines.elastic.address import Address
    from placer.engines.elastic.kibana import install, saved_objects
    from placer.engines.elastic.reader import ElasticEngine
    from placer.writers.output import open_output

    if not index.lower().startswith(("http://", "https://")):
        raise UsageError("Kibana cannot see a folder: give --index as a search server's URL")
    if output and output.suffix != ".ndjson":
        raise UsageError("Kibana imports only files named *.ndjson: give --output such a name")
    refuse_overwriting([], [output])
    address = Address.parse(index)
    if output:
        with open_output(output) as file:
            file.write(saved_objects(address.name).decode())
    else:
        with closing(ElasticEngine(index)):  # A dashboard of no index would only show errors.
            print(install(url, address, overwrite))
