"""Reaching other hosts from a company network: its proxy, and why a request failed."""

import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL


def proxy_for(address: str) -> str | None:
    """aiohttp's `trust_env` would also read `.netrc`, whose password clashes with our Authorization header."""
    url = URL(address)
    proxy = getproxies().get(url.scheme)
    if not proxy or proxy_bypass(f"{url.host}:{url.port}"):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def why_unreachable(address: str, error: aiohttp.ClientError | TimeoutError) -> str:
    """Never quotes the proxy's address, which may hold a password."""
    host = URL(address).host
    match error:
        case aiohttp.ClientConnectorCertificateError():
            cause = getattr(error.certificate_error, "verify_message", error.certificate_error)
            return f"the TLS certificate of {host} is not trusted ({cause}); set SSL_CERT_FILE to your CA bundle"
        case aiohttp.ClientSSLError():
            return f"TLS with {host} failed: {error.os_error}"
        case aiohttp.ClientHttpProxyError():
            return f"the proxy answered {error.status} when asked for {host}; check HTTPS_PROXY and NO_PROXY"
        case aiohttp.ClientProxyConnectionError() | aiohttp.InvalidURL() if proxy_for(address):
            return f"the proxy for {host} cannot be reached; check HTTPS_PROXY and NO_PROXY"
        case TimeoutError():
            return f"no answer from {host}: the request timed out"
    return f"no answer from {host}: {str(error) or type(error).__name__}"


def retry_after(headers: Mapping[str, str]) -> float | None:
    """In seconds. The header holds those or a date."""
    if (value := headers.get("retry-after", "")).isdecimal():
        return float(value)
    date = parsedate_tz(value)
    return max(mktime_tz(date) - time.time(), 0) if date else None
