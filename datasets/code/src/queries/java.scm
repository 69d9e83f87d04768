(method_declaration name: (_) @name) @function
(constructor_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(field_declaration (modifiers "static") declarator: (variable_declarator name: (identifier) @name)) @constant

(method_invocation !object name: (_) @call)
(method_invocation object: (_) @qualifier name: (_) @call)
(method_reference . (_) @qualifier (identifier) @call .)
(object_creation_expression type: (_) @call)

(import_declaration (scoped_identifier) @import.path .)
(import_declaration (scoped_identifier) @import (asterisk) @import.all)

[(if_statement) (for_statement) (enhanced_for_statement) (while_statement) (do_statement) (catch_clause)
 (ternary_expression)] @branch
(switch_label "case" @branch)
(binary_expression operator: ["&&" "||"] @branch)
