from typing import Annotated

import typer

from kibun.errors import KibunError

app = typer.Typer()

Port = Annotated[int | None, typer.Option(help="The dashboard's port.  [default: 8501]", show_default=False)]


@app.command()
def dashboard(port: Port = None) -> None:
    """Serve the dashboard alone."""
    from kibun.dashboard.server import serving
    from kibun.settings import load_settings
    from kibun.store.database import open_database

    settings = load_settings(port=port)
    # A bad database is reported here, in the terminal, rather than on every page.
    open_database(settings).close()
    with serving(settings) as server:
        server.wait()
    raise KibunError("The dashboard's process ended unexpectedly. Start it again.")
