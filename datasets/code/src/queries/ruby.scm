(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(alias name: (_) @name) @function
(class name: (_) @name) @class
(module name: (_) @name) @class
(assignment left: (constant) @name) @constant

(call !receiver method: (identifier) @call)
(call receiver: (_) @qualifier method: (identifier) @call)
; With no arguments, a call is spelt like a variable. As a statement it is nearly always a call.
(body_statement (identifier) @call)

((call method: (identifier) @_require arguments: (argument_list . (string) @import)) @import.all
 (#any-of? @_require "require" "require_relative" "load"))
((call method: (identifier) @_autoload arguments: (argument_list (string) @import)) @import.all
 (#eq? @_autoload "autoload"))

[(if) (elsif) (unless) (while) (until) (for) (when) (rescue) (conditional)
 (if_modifier) (unless_modifier) (while_modifier) (until_modifier)] @branch
(binary operator: ["&&" "||" "and" "or"] @branch)
