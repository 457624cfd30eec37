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


@app.command()
def demo(port: Port = None) -> None:
    """Replay an invented story, and serve the dashboard on it."""
    typer.echo("Scoring four days of invented posts, in a database of their own...", err=True)
    from kibun import clock
    from kibun.dashboard.server import check_servable, serving
    from kibun.demo.source import DemoSource
    from kibun.demo.stage import demo_settings, store_history
    from kibun.settings import load_settings
    from kibun.store.database import open_database
    from kibun.stream.crew import stop_on_signals
    from kibun.stream.monitor import monitor

    with stop_on_signals() as stop, demo_settings(load_settings(port=port)) as settings:
        check_servable(settings)
        began = clock.now()
        with open_database(settings) as database:
            loop = store_history(database, settings, began, stop)
            if not stop.is_set():
                with serving(settings):
                    typer.echo("Posts keep arriving. Press Ctrl-C to stop and discard them.", err=True)
                    monitor(loop, settings, [DemoSource(began, settings.timezone, live=True)], stop)
