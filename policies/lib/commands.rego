package gate.lib

# operands lists a command's arguments that are not options. `valued` holds the options that take the next word.
operands(command, valued) := [word |
	some position, word in command.args
	not startswith(word, "-")
	not array.concat([""], command.args)[position] in valued
]

# has_option holds if a command has the long option, or the short one by itself or among others, as -f is in -xfd.
has_option(command, _, long) if long in command.args

has_option(command, short, _) if {
	some word in command.args
	regex.match(`^-[A-Za-z]+$`, word)
	contains(word, short)
}
