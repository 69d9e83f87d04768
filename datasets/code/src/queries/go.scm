(function_declaration name: (_) @name) @function
(method_declaration
  receiver: (parameter_list (parameter_declaration name: (identifier)? @receiver type: (_) @owner))
  name: (_) @name) @function
(type_spec name: (_) @name) @type
(type_alias name: (_) @name) @type
(source_file (const_declaration (const_spec name: (identifier) @name) @constant))
(source_file (var_declaration (var_spec name: (identifier) @name) @constant))
(source_file (var_declaration (var_spec_list (var_spec name: (identifier) @name) @constant)))

(call_expression function: (identifier) @call)
(call_expression function: (selector_expression operand: (_) @qualifier field: (_) @call))

(import_spec !name path: (_) @import)
(import_spec name: [(package_identifier) (blank_identifier)] @import.alias path: (_) @import)
(import_spec name: (dot) @import.all path: (_) @import)

[(if_statement) (for_statement) (expression_case) (type_case) (communication_case)] @branch
(binary_expression operator: ["&&" "||"] @branch)
