"""Packs the programs and the plan into the payload that follows the kernel."""

from collections.abc import Mapping
from pathlib import Path

from composer.build.links import Link
from composer.build.program import Program, flat_file
from composer.plan.keyspaces import keyspace_params
from composer.plan.system import System
from composer.spec.entries import CONSTRUCTOR, SCHEDULER, Component


def pack_payload(
    system: System,
    files: Mapping[str, Path],
    programs: Mapping[str, Program],
    links: Mapping[str, list[Link]],
) -> bytes:
    return _Packer(system, files, programs, links).pack()


class _Packer:
    def __init__(
        self,
        system: System,
        files: Mapping[str, Path],
        programs: Mapping[str, Program],
        links: Mapping[str, list[Link]],
    ) -> None:
        self._system = system
        self._layout = system.layout
        self._files = files
        self._programs = programs
        self._links = links
        self._page = self._layout["PAGE_BYTES"]
        self._ids = system.ids()
        self._keyspaces = keyspace_params(system.components, self._ids)
        self._bytes = bytearray(self._layout.sizes["payload"])
        self._records: dict[Path, bytes] = {}

    def pack(self) -> bytes:
        layout = self._layout
        for name, file in self._files.items():
            if file not in self._records:
                self._records[file] = self._program(self._programs[name], file)
        spaces = [
            layout.pack(
                "plan_space",
                {
                    "name": self._string(space.name),
                    "parent": layout["NO_PARENT"] if space.parent is None else space.parent,
                },
            )
            for space in self._system.placement.spaces
        ]
        components = [self._component(each) for each in self._system.components.values()]
        plan = {
            "spaces": self._append(b"".join(spaces)),
            "core_count": self._system.cores,
            "space_count": len(spaces),
            "components": self._append(b"".join(components)),
            "component_count": len(components),
        }
        header: dict[str, int | bytes] = {
            "magic": layout["PAYLOAD_MAGIC"],
            "plan": self._append(layout.pack("plan", plan)),
            "pages": self._append(b"", self._page) // self._page,
            "constructor": self._records[self._files[CONSTRUCTOR]],
        }
        self._bytes[: layout.sizes["payload"]] = layout.pack("payload", header)
        return bytes(self._bytes)

    def _program(self, program: Program, file: Path) -> bytes:
        features = {
            "USES_FS": program.uses_fs,
            "USES_LEGACY_STATE": program.uses_legacy_state,
            "USES_MXCSR": program.uses_mxcsr,
        }
        return self._layout.pack(
            "program",
            {
                "offset": self._append(flat_file(file).read_bytes(), self._page),
                **{f"{part}_pages": pages for part, pages in program.pages.items()},
                "tls_bytes": program.tls_bytes,
                "features": self._flags(features),
                **program.entries,
            },
        )

    def _component(self, component: Component) -> bytes:
        name, settings = component.name, component.settings
        program = self._programs[name]
        params = b"".join(f"{key}={value}\0".encode() for key, value in self._params(component))
        flags = {
            "PLAN_HAS_MAIN": program.has_main and name not in (CONSTRUCTOR, SCHEDULER),
            "PLAN_SERVES": bool(settings.implements),
            "PLAN_STARTS_AT_BOOT": component.starts,
            "PLAN_IS_SCANNED": component.is_scanned,
            "PLAN_ON_FAULT_RESTART": component.on_fault == "restart",
            "PLAN_ON_FAULT_HALT": component.on_fault == "halt",
            "PLAN_DISPATCHES_DIRECTLY": name == SCHEDULER and self._system.dispatch == "direct",
            **{f"PLAN_GRANTS_{grant.upper()}": True for grant in component.grants},
        }
        links = [self._link(program, link) for link in self._links[name]]
        scheduling = component.scheduling
        partners = [self._ids[partner].to_bytes(4, "little") for partner in scheduling.ipc]
        return self._layout.pack(
            "plan_component",
            {
                "cores": sum(1 << core for core in set(scheduling.cores)),
                "main_core": scheduling.main_core,
                "budget": scheduling.budget,
                "period": scheduling.period,
                "partners": self._append(b"".join(partners)),
                "partner_count": len(partners),
                "name": self._string(name),
                "space": self._system.placement.space_of[name],
                "key": self._system.placement.key_of[name],
                "flags": self._flags(flags),
                "priority": settings.priority,
                "memory_pages": -(-settings.memory // self._page),
                "stack_pages": -(-settings.stack // self._page),
                "thread_limit": settings.threads or 0,
                "region_limit": settings.regions or 0,
                "params": self._append(params),
                "params_bytes": len(params),
                "links": self._append(b"".join(links)),
                "link_count": len(links),
                "program": self._records[self._files[name]],
            },
        )

    def _link(self, client: Program, link: Link) -> bytes:
        return self._layout.pack(
            "plan_link",
            {
                "import": client.imports[link.symbol],
                "server": self._ids[link.server],
                "function": self._programs[link.server].exports[link.symbol],
                "is_held": link.is_held,
            },
        )

    def _params(self, component: Component) -> list[tuple[str, str]]:
        params = list(component.params.items())
        if "nic" in component.grants:
            tenants = self._system.components.values()
            ports = (f"{port}:{self._ids[each.name]}" for each in tenants for port in each.ports)
            params.append(("janus.ports", ",".join(ports)))
        if component.name in self._keyspaces:
            params.append(("janus.keyspaces", self._keyspaces[component.name]))
        return params

    def _flags(self, flags: Mapping[str, bool]) -> int:
        return sum(self._layout[name] for name, wanted in flags.items() if wanted)

    def _string(self, text: str) -> int:
        return self._append(text.encode() + b"\0")

    def _append(self, content: bytes, alignment: int = 8) -> int:
        self._bytes += bytes(-len(self._bytes) % alignment)
        offset = len(self._bytes)
        self._bytes += content
        return offset
