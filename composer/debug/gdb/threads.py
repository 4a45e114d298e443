"""What the invocation stacks tell gdb: where a thread waits, and who called each server."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from composer.debug.gdb.addresses import Addresses
from composer.debug.gdb.assembly import after_return
from composer.debug.kernel import Kernel
from composer.debug.ram import PAGE_BYTES
from composer.debug.structures import POINTER_BYTES, Structure

# In the order of gdb's register packet.
REGISTERS = (
    *("rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", "rsp"),
    *(f"r{number}" for number in range(8, 16)),
    "rip",
)

Registers = dict[str, int]  # as gdb sees them; those that are lost are left out


@dataclass(frozen=True)
class Caller:
    registers: Registers
    crossing: str | None = None  # what lies between, unless it is a plain call


class Thread:
    """One of Janus's, in a machine that is stopped. Anything here may raise Unmapped."""

    def __init__(self, kernel: Kernel, addresses: Addresses, id: int) -> None:
        self._kernel = kernel
        self._addresses = addresses
        self._id = id
        self._thread = kernel.thread(id)
        self.chain = kernel.chain(self._thread)
        self.component = self._name(self.chain[-1])

    def __str__(self) -> str:
        return f"thread {self._id}: " + " > ".join(map(self._name, self.chain))

    def saved_registers(self) -> Registers | None:
        """Of one that is not running. If it gave up the CPU: where it called the scheduler."""
        state, layout = self._thread["state"], self._kernel.layout
        if state == layout["THREAD_PREEMPTED"]:
            context = self._thread.inner("context", "context")
            return self._shown(context.inner("registers", "registers"))
        if state == layout["THREAD_LIVE"] and len(self.chain) > 1:
            return self._client(len(self.chain) - 1).registers
        return None

    def caller(self, pc: int, sp: int, bp: int, assembly: Mapping[Path, bytes]) -> Caller | None:
        """The next frame, if gdb cannot find it. `assembly` is what each program starts with."""
        if pc >= self._kernel.layout["IMAGE_MAP"]:
            return self._user_side(sp)
        stack, program = self._addresses.view_at(sp), self._addresses.view_at(pc)
        depths = [depth for depth, id in enumerate(self.chain) if stack and id in stack.ids]
        if not depths:
            # The return gate has popped the server's frame, and is still on its stack.
            return self._client(len(self.chain)) if self._is_in_gates(pc) else None
        depth = depths[-1]
        word_at = partial(self._addresses.word, chain=self.chain)
        if self._is_in_gates(pc):
            if depth == 0 or self._addresses.real(sp) != self._stack_top(depth):
                return Caller({"rip": word_at(sp), "rsp": sp + POINTER_BYTES, "rbp": bp})
        elif program and pc - program.base < len(code := assembly[program.program]):
            if registers := after_return(code, pc - program.base, sp, bp, word_at):
                return Caller(registers)
        else:
            return None
        return self._client(depth) if depth else None

    def _client(self, depth: int) -> Caller:
        """Where the call to the server at that depth returns to."""
        chain = self.chain[:depth]
        if call := self._kernel_call(depth):
            pc, sp = (self._addresses.shown(call[name], chain) for name in ("ip", "sp"))
        else:
            pc = self._kernel.layout["GATES_ADDRESS"]
            sp = self._addresses.shown(self._kernel.frames(self._thread)[depth - 1]["sp"], chain)
        if self._is_in_gates(pc):
            pc, sp = self._addresses.word(sp, chain), sp + POINTER_BYTES
        client = self._name(chain[-1])
        server = self._name(self.chain[depth]) if depth < len(self.chain) else "a server"
        path = "the kernel" if call else "a gate"
        return Caller({"rip": pc, "rsp": sp}, f"{client} called {server} through {path}")

    def _kernel_call(self, depth: int) -> Structure | None:
        """The kernel's frames are linked by their floors."""
        floor = self._thread["floor"]
        while floor >= depth:
            call = self._thread.inner("calls", "kernel_frame", floor)
            if floor == depth:
                return call
            floor = min(call["floor"], floor - 1)
        return None

    def _user_side(self, sp: int) -> Caller | None:
        top = self._thread.follow("core", "core").inner("cpu", "cpu")["stack_top"]
        if sp != top - self._kernel.layout.sizes["registers"]:
            return None
        saved = self._kernel.structure("registers", sp)
        registers = self._shown(saved)
        # gdb looks just before a caller's address, and a fault is in the instruction at it.
        registers["rip"] += saved["vector"] != self._kernel.layout["BY_SYSRET"]
        return Caller(registers, f"{self.component} entered the kernel")

    def _shown(self, saved: Structure) -> Registers:
        return {name: self._addresses.shown(saved[name], self.chain) for name in REGISTERS}

    def _stack_top(self, depth: int) -> int:
        first = self._kernel.component(self.chain[depth])["first_stack"]
        return first + self._id * self._kernel.layout["STACK_STRIDE"]

    def _is_in_gates(self, pc: int) -> bool:
        return 0 <= pc - self._kernel.layout["GATES_ADDRESS"] < PAGE_BYTES

    def _name(self, id: int) -> str:
        return self._addresses.names.get(id, "?")
