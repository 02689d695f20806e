"""One photo through Python and through a running server, with the model already loaded."""

from functools import partial

import httpx
from processes import served
from rounds import compare, seconds_of

import leafsight


def time_calls(photos, rounds):
    for name in ("crops", "crops-small"):
        with served(name) as (url, _), httpx.Client(base_url=url, trust_env=False) as client:
            ways = _ways_to_diagnose(leafsight.load(name), client)
            _compare(f"{name}, a phone photo", ways, photos.phone, rounds)
            _compare(f"{name}, a small photo", ways, photos.small[:4], rounds)
            if name == "crops":
                ways = {"Python": leafsight.severity, "server": partial(_post, client, "severity")}
                _compare("Severity of a phone photo", ways, [photos.leaf], rounds)


def _ways_to_diagnose(model, client):
    return {
        "Python": model.diagnose,
        "Python, with its heat map": partial(model.diagnose, heat=True),
        "server": partial(_post, client, "diagnose"),
        "server, as the page asks": partial(_post, client, "diagnose", heat="true", picture="true"),
        "decoding alone": model.decode,
    }


def _post(client, job, photo, **fields):
    client.post(f"/api/{job}", files={"photo": photo.read_bytes()}, data=fields).raise_for_status()


def _compare(title, ways, photos, rounds):
    def milliseconds(way):
        return 1000 * sum(seconds_of(way, photo) for photo in photos) / len(photos)

    measures = {name: partial(milliseconds, way) for name, way in ways.items()}
    compare(f"{title}, milliseconds", measures, rounds, ["Python"], digits=0)
