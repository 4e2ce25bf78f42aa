"""The step that turns the editor on: choose a model, see it tested, and see one digest written both ways."""

from dataclasses import replace
from typing import NamedTuple

from aiohttp import web

from bot.app.digests.edit_job import load_editor
from bot.app.operate.preview import ask_for_sample, private_repositories, sample
from bot.config.addresses import web_address
from bot.config.credentials import SavedModel, read_model, write_model
from bot.errors import InputError
from bot.web.pages import Page, render, see
from bot.writing.editor.failures import SENTENCES, Failure, ModelError


class Provider(NamedTuple):
    label: str
    usual_model: str


_PROVIDERS = {
    "anthropic": Provider("Anthropic", "claude-opus-5-6"),
    "openai": Provider("OpenAI", "gpt-6.2-sol"),
    "google": Provider("Google", "gemini-3.1-pro-preview"),
    "server": Provider("Another server", ""),
}
_ABOUT_THE_FORM: dict[Failure, str] = {
    "bad_key": "the provider refused the key",
    "provider_incomplete": "the provider needs a key",
    "no_such_model": "the model was not found; check its name, and that a server's address has its path, usually /v1",
    "rejected": "the provider refused the request; check the model's name and the key",
    "unreachable": "this machine cannot reach the model's server",
    "bad_answer": "the model does not answer in the form that is asked for",
}


class Form(NamedTuple):
    """All but the key, which never goes back to a browser."""

    provider: str = "anthropic"
    name: str = ""
    address: str = ""
    private: bool = False
    code: bool = False

    @classmethod
    def of(cls, saved: SavedModel) -> "Form":
        if not saved.llm_model:
            return cls()
        provider, name = ("server", saved.llm_model) if saved.llm_base_url else saved.llm_model.split(":", 1)
        return cls(provider, name, saved.llm_base_url or "", saved.llm_allow_private, bool(saved.llm_send_diffs))

    def chosen(self, key: str, before: SavedModel) -> SavedModel:
        """Without a new key the saved one serves, but only where it was meant for. Raises InputError."""
        if not (name := self.provider in _PROVIDERS and (self.name or _PROVIDERS[self.provider].usual_model)):
            raise InputError("give the model's name")
        if not (key.isascii() and key.isprintable()):
            raise InputError("the key holds a character that no key has; copy it again")
        try:
            address = web_address(self.address) if self.provider == "server" else None
        except ValueError as error:
            raise InputError(f"the server {error}") from None
        if address and "@" in address:
            raise InputError("put the password in the key's field, and not in the address")
        is_same_place = (self.provider, address) == (Form.of(before).provider, before.llm_base_url)
        return SavedModel(
            llm_model=name if address else f"{self.provider}:{name.removeprefix(f'{self.provider}:')}",
            llm_base_url=address,
            llm_api_key=key or (before.llm_api_key if is_same_place else None),
            llm_allow_private=self.private,
            llm_send_diffs=self.code or None,
        )


class EditorPage(Page):
    async def show(self, request: web.Request, form: Form | None = None, problem: str = "") -> web.Response:
        service, settings = self.service, self.service.settings
        if not settings.configured:
            return see(self.address(request))
        return self.render(
            request,
            "editor",
            status=400 if problem else 200,
            providers=_PROVIDERS,
            form=form or Form.of(read_model(settings.data_dir)),
            problem=problem,
            private=await service.db.read(private_repositories),
            sample=await replace(service.runtime, urgent=True).build(sample, settings) if settings.llm_model else None,
        )

    async def submit(self, request: web.Request) -> web.Response:
        service, settings = self.service, self.service.settings
        posted = {name: str(value).strip() for name, value in (await request.post()).items()}
        # Until there is an App, anyone who has seen the server's log may hold a session.
        if not settings.configured or (settings.is_given("llm_model") and posted.get("do") != "sample"):
            return render("locked", status=403)
        provider, name, address = (posted.get(each, "") for each in ("provider", "name", "address"))
        form = Form(provider, name, address, "private" in posted, "code" in posted)
        try:
            if posted.get("do") == "off":
                write_model(settings.data_dir, SavedModel())
            elif posted.get("do") != "sample":
                chosen = form.chosen(posted.get("key", ""), read_model(settings.data_dir))
                await (await load_editor()).check_connection(settings.with_model(chosen))
                write_model(settings.data_dir, chosen)
        except ModelError as error:
            return await self.show(request, form, _ABOUT_THE_FORM.get(error.failure, SENTENCES[error.failure]))
        except InputError as error:
            return await self.show(request, form, str(error))
        except OSError as error:
            return await self.show(request, form, f"{settings.data_dir} cannot be written: {error.strerror}")
        await service.follow_saved_model()
        await service.db.write(ask_for_sample, service.settings, service.now())
        service.wake()
        return see(self.address(request) / "editor")
