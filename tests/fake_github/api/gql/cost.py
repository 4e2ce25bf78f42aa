"""What a query costs and whether it is allowed, both decided before it runs."""

from graphql import FieldNode, FragmentDefinitionNode, FragmentSpreadNode, value_from_ast_untyped

from tests.fake_github.refusal import Refusal

LARGEST_PAGE, MOST_NODES = 100, 500_000


def measure(document, operation, variables):
    """Points and nodes: one request for each connection under each possible parent, a point for each hundred."""
    fragments = {each.name.value: each for each in document.definitions if isinstance(each, FragmentDefinitionNode)}
    defaults = {
        each.variable.name.value: value_from_ast_untyped(each.default_value)
        for each in operation.variable_definitions or ()
        if each.default_value
    }
    requests, nodes = _count(operation, 1, fragments, defaults | variables)
    if nodes > MOST_NODES:
        message = f"This query requests up to {nodes:,} possible nodes which exceeds the maximum limit of 500,000."
        raise Refusal(200, message, kind="MAX_NODE_LIMIT_EXCEEDED")
    return max(1, int(requests / 100 + 0.5)), nodes


def _fields(parent, fragments):
    for selection in parent.selection_set.selections if parent.selection_set else ():
        if isinstance(selection, FieldNode):
            yield selection
        else:
            spread = isinstance(selection, FragmentSpreadNode)
            yield from _fields(fragments[selection.name.value] if spread else selection, fragments)


def _count(parent, parents, fragments, variables):
    requests = nodes = 0
    for field in _fields(parent, fragments):
        if not field.selection_set:
            continue
        given = {each.name.value: value_from_ast_untyped(each.value, variables) for each in field.arguments or ()}
        is_paged = any(child.name.value == "nodes" for child in _fields(field, fragments))
        size = _page_size(field.name.value, given) if is_paged else _id_count(given)
        below = _count(field, parents * (1 if size is None else size), fragments, variables)
        requests += below[0] + parents * is_paged
        nodes += below[1] + parents * (size or 0)
    return requests, nodes


def _page_size(name, arguments):
    size = next((arguments[key] for key in ("first", "last") if isinstance(arguments.get(key), int)), None)
    if size is None:
        message = f"You must provide a `first` or `last` value to properly paginate the `{name}` connection."
        raise Refusal(200, message, kind="MISSING_PAGINATION_BOUNDARIES")
    if not 1 <= size <= LARGEST_PAGE:
        message = f"Requesting {size} records on the `{name}` connection exceeds the limit of 100 records."
        raise Refusal(200, message, kind="EXCESSIVE_PAGINATION")
    return size


def _id_count(arguments):
    if not isinstance(ids := arguments.get("ids"), list):
        return None
    if len(ids) > LARGEST_PAGE:
        raise Refusal(
            200, f"You may not provide more than 100 node ids; you provided {len(ids)}.", kind="ARGUMENT_LIMIT"
        )
    return len(ids)
