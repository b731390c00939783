"""Hand-written methods of the generated models. The spec attaches them with `x-mixin`.

The generated models import this package, so at run time it imports only the generated enums. A
mixin declares the fields that it reads under `if TYPE_CHECKING:`, and the generator checks that the
spec still has them.
"""
