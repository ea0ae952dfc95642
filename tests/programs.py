"""The programs that the tests drive. `make test` runs this file first, to install those that are missing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

_NAMES = {
    "chromium": ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable"),
    "firefox": ("firefox-esr", "firefox"),
    "marclint": ("marclint",),
    "nginx": ("nginx",),
    "openssl": ("openssl",),
}
_DEBIAN_PACKAGES = {
    "chromium": ("chromium", "fonts-liberation"),
    "firefox": ("firefox-esr", "fonts-liberation"),
    "marclint": ("libmarc-lint-perl",),
    "openssl": ("openssl",),
}
_OWN_NGINX = Path(sys.prefix, "nginx")
# Neither browser can look up a name, so neither reaches any host but the test's own server.
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
FIREFOX_SETTINGS = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


def find_program(name):
    """Return the path that RUBRIKA_<NAME> gives, one on the PATH, or Playwright's Chromium; or None."""
    places = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", str(_OWN_NGINX / "usr" / "sbin")])
    for program in filter(None, (os.environ.get(f"RUBRIKA_{name.upper()}"), *_NAMES[name])):
        if path := shutil.which(program, path=places):
            return path
    if name != "chromium":
        return None
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        path = playwright.chromium.executable_path
    return path if Path(path).is_file() else None


def needed_program(name):
    """Return a program's path. Without it a test fails in CI, and is skipped elsewhere."""
    import pytest

    if not (path := find_program(name)):
        (pytest.fail if _in_ci() else pytest.skip)(f"{name} is missing. Run: python tests/programs.py")
    return path


def _in_ci():
    return os.environ.get("CI") == "true"


def _install(missing):
    if shutil.which("apt-get") and os.geteuid() == 0:
        quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        subprocess.run(["apt-get", "update", "-qq"], env=quiet)
        packages = [package for name in missing for package in _DEBIAN_PACKAGES.get(name, ())]
        install = ["apt-get", "install", "-y", "-qq", "--no-install-recommends"]
        subprocess.run([*install, *packages], env=quiet, stdout=subprocess.DEVNULL)
    if "nginx" in missing and shutil.which("apt-get"):
        # Only unpacked, since installing it would start a server on port 80.
        _OWN_NGINX.mkdir(exist_ok=True)
        for package in ("nginx", "nginx-light"):  # older systems keep the program in the second
            subprocess.run(["apt-get", "download", "-qq", package], cwd=_OWN_NGINX, stderr=subprocess.DEVNULL)
        for archive in _OWN_NGINX.glob("*.deb"):
            subprocess.run(["dpkg", "--extract", archive, _OWN_NGINX])
    if not find_program("chromium"):
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"])


def main():
    if missing := [name for name in _NAMES if not find_program(name)]:
        print(f"Installing for the tests: {', '.join(missing)}.", flush=True)
        _install(missing)
    missing = [name for name in missing if not find_program(name)]
    for name in missing:
        print(f"{name} could not be installed. Install it, or set RUBRIKA_{name.upper()}.", file=sys.stderr)
    return int(bool(missing) and _in_ci())


if __name__ == "__main__":
    sys.exit(main())
