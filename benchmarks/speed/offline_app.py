"""An exported app, installed in Chromium."""

import functools
import http.server
import threading


class _Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def installed(browser, app):
    """A page of a phone's size, which has saved the app and lost its network."""
    page = browser.new_page(viewport={"width": 390, "height": 844})
    page.set_default_timeout(600_000)
    handler = functools.partial(_Quiet, directory=app)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        page.get_by_text("Works offline").wait_for()
        server.shutdown()
    page.context.set_offline(True)
    return page
