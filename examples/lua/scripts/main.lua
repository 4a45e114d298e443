local words = require "words"

local notes = "/app/café notes.txt"
print(("as shipped: %s, %d times"):format(words.commonest(notes)))

-- This changes the component's own copy, and neither the image nor the host's file.
local file = assert(io.open(notes, "a"))
assert(file:write(("tea\n"):rep(5)))
assert(file:close())
assert(os.rename(notes, "/tmp/notes.txt"))
print(("changed and moved: %s, %d times"):format(words.commonest("/tmp/notes.txt")))
local _, why = io.open(notes)
print(why)
