erl -noshell -sname one@localhost -eval '
    Self = self(),
    Numbers = lists:seq(1, 1000),
    [spawn(fun() -> Self ! N end) || N <- Numbers],
    Sum = lists:sum([receive N -> N end || _ <- Numbers]),
    {ok, [{Name, _}]} = net_adm:names("localhost"),
    io:format("~p ~s ~s", [Sum, Name, os:cmd("echo child")]),
    halt().'
