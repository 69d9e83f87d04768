; What JavaScript and TypeScript share.
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: [(property_identifier) (private_property_identifier)] @name @member) @function
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)]) @function
(pair key: (property_identifier) @name @member value: [(arrow_function) (function_expression)]) @function
(assignment_expression
  left: (member_expression object: (_) @owner property: (property_identifier) @name)
  right: [(arrow_function) (function_expression)]) @function
(arguments (function_expression name: (_) @name) @function)
(arguments [(arrow_function) (function_expression !name)] @block)
(class_declaration name: (_) @name) @class
(class name: (_) @name) @class
(export_statement declaration: (lexical_declaration (variable_declarator name: (identifier) @name) @constant))

(call_expression function: (identifier) @call)
(call_expression function: (member_expression object: (_) @qualifier property: (_) @call))
(new_expression constructor: (identifier) @call)

(import_statement . source: (_) @import)
(import_statement (import_clause (identifier) @import.alias) source: (_) @import)
(import_statement (import_clause (namespace_import (identifier) @import.alias)) source: (_) @import)
(import_statement
  (import_clause (named_imports (import_specifier name: (_) @import.name alias: (_)? @import.alias)))
  source: (_) @import)
(export_statement "*" @import.all source: (_) @import)
(export_statement (export_clause (export_specifier name: (_) @import.name alias: (_)? @import.alias)) source: (_) @import)
((variable_declarator
   name: [(identifier) @import.alias (object_pattern (shorthand_property_identifier_pattern) @import.name)]
   value: (call_expression function: (identifier) @_require arguments: (arguments (string) @import)))
 (#eq? @_require "require"))
((call_expression function: [(identifier) (import)] @_require arguments: (arguments (string) @import))
 (#any-of? @_require "require" "import"))

[(if_statement) (for_statement) (for_in_statement) (while_statement) (do_statement) (switch_case) (catch_clause)
 (ternary_expression)] @branch
(binary_expression operator: ["&&" "||" "??"] @branch)
