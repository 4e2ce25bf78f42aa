"""GitHub saying no, in a form that both REST and GraphQL can report."""

GRAPHQL_TYPES = {403: "FORBIDDEN", 404: "NOT_FOUND"}


class Refusal(Exception):
    def __init__(self, status, message, *, errors=None, headers=None, kind=None):
        super().__init__(message)
        self.status, self.message, self.errors, self.headers = status, message, errors, headers or {}
        self.kind = kind or GRAPHQL_TYPES.get(status, "UNPROCESSABLE")

    def body(self):
        body = {"message": self.message, "documentation_url": "https://docs.github.com/rest"}
        return body | {"status": str(self.status)} | ({"errors": self.errors} if self.errors else {})


def not_found():
    return Refusal(404, "Not Found")


def inaccessible():
    return Refusal(403, "Resource not accessible by integration")


def invalid(resource, field, code, message=None):
    error = {"resource": resource, "field": field, "code": code} | ({"message": message} if message else {})
    return Refusal(422, "Validation Failed", errors=[error])


def check_text(resource, field, text, limit, *, required=True):
    if text is not None and not isinstance(text, str):
        raise invalid(resource, field, "invalid", f"{field} is not a string")
    if required and not (text or "").strip():
        raise invalid(resource, field, "missing_field", f"{field} can't be blank")
    if len(text or "") > limit:
        raise invalid(resource, field, "invalid", f"{field} is too long (maximum is {limit} characters)")


def check_title(resource, title):
    check_text(resource, "title", title, 256)


def check_body(resource, body, *, required=True):
    check_text(resource, "body", body, 65_536, required=required)
