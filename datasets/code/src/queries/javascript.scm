; What JavaScript adds to ecmascript.scm.
(field_definition property: (_) @name value: [(arrow_function) (function_expression)]) @function
(jsx_opening_element name: (identifier) @call)
(jsx_self_closing_element name: (identifier) @call)
