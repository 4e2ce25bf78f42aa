"""A real SMTP server on loopback that insists on STARTTLS and a login."""

import asyncio
import email
import email.policy
import logging
import ssl
import subprocess

from aiosmtpd.smtp import SMTP, AuthResult

PASSWORD = "p@ss/word"
HANG_UP = "the message is kept, and the connection drops"


def make_certificate(folder):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1"
    command += " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "certificate.pem"


class MailServer:
    """Without a certificate it takes anything in the clear. `refusals` has the reply for an address."""

    def __init__(self, certificate=None):
        self.messages, self.refusals, self.faults = [], {}, []
        self.login_refusal = None
        self._options = {}
        if certificate:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            context.load_cert_chain(certificate, certificate.with_name("key.pem"))
            self._options = {"tls_context": context, "require_starttls": True}
            self._options |= {"auth_required": True, "authenticator": self._log_in}
        logging.getLogger("mail.log").disabled = True  # it would put addresses into the log that tests search

    async def __aenter__(self):
        self._server = await asyncio.get_running_loop().create_server(
            lambda: SMTP(self, hostname="mail.test", **self._options), "127.0.0.1", 0
        )
        login = "digests:p%40ss%2Fword@" if self._options else ""
        url = f"smtp://{login}127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        self.settings = {"smtp_url": url, "mail_from": "Digests <digests@example.org>"}
        return self

    async def __aexit__(self, *_):
        self._server.close()
        await self._server.wait_closed()

    def channel(self, **options):
        return {"url": "mailto:ann@example.org,ben@example.org", "owner": "acme"} | options

    def subjects(self):
        return [message["Subject"] for message in self.messages]

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refusals:
            return f"{self.refusals[address]} <{address}> refused"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        fault = self.faults.pop(0) if self.faults else None
        if fault and fault is not HANG_UP:
            return fault
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        message.recipients = envelope.rcpt_tos
        self.messages.append(message)
        if fault:
            server.transport.abort()
        return "250 OK"

    def _log_in(self, server, session, envelope, mechanism, given):
        if self.login_refusal:
            return AuthResult(success=False, handled=False, message=self.login_refusal)
        return AuthResult(success=(given.login, given.password) == (b"digests", PASSWORD.encode()), handled=False)


def part(message, kind):
    return message.get_body([kind]).get_content()
