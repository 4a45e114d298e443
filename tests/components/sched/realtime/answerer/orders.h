/* What the first word of a rendezvous asks of the answerer. The second is the argument. */
#pragma once

enum order {
    ECHO, /* replies with the argument and who called */
    WORK, /* for that long */
    WORK_UNDER_LOCK,
    SLEEP,      /* for that long */
    TURN,       /* replies with how many it has answered, and the priority that it runs at */
    FORWARD,    /* asks that component for a TURN */
    REPLY_ONLY, /* replies, and then works for that long */
    CALL_SELF,
    VISIT, /* calls a server that tries to answer in its place */
    CRASH,
    LOSE_THREAD,       /* another thread destroys the server's after that long */
    LOSE_OTHER_THREAD, /* sleeps for that long, and then destroys a new thread */
};
