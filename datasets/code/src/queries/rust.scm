(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @function
(trait_item name: (_) @name) @class
(struct_item name: (_) @name) @type
(enum_item name: (_) @name) @type
(union_item name: (_) @name) @type
(source_file (type_item name: (_) @name) @type)
(mod_item name: (_) @name body: (_)) @module
(macro_definition name: (_) @name) @macro
(const_item name: (_) @name) @constant
(static_item name: (_) @name) @constant
(impl_item type: (_) @name) @members

(call_expression function: (identifier) @call)
(call_expression function: (field_expression value: (_) @qualifier field: (field_identifier) @call))
(call_expression function: (scoped_identifier path: (_) @qualifier name: (_) @call))
(generic_function function: (identifier) @call)
(generic_function function: (field_expression value: (_) @qualifier field: (field_identifier) @call))
(generic_function function: (scoped_identifier path: (_) @qualifier name: (_) @call))
(macro_invocation macro: (identifier) @call)
; A macro's arguments are not parsed, and tests make most of their calls there.
(token_tree (_) @qualifier . ["." "::"] . (identifier) @call . (token_tree . "("))
(token_tree (identifier) @call . (token_tree . "("))

(mod_item name: (_) @import !body)
(scoped_use_list path: (_) @import.prefix) @import.group
(use_declaration argument: [(identifier) (scoped_identifier)] @import.path)
(use_list [(identifier) (scoped_identifier) (self)] @import.path)
(use_as_clause path: (_) @import.path alias: (_) @import.alias)
(use_wildcard (_) @import) @import.all

[(if_expression) (for_expression) (while_expression) (loop_expression) (match_arm)] @branch
(binary_expression operator: ["&&" "||"] @branch)
