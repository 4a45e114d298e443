/* The flat file holds bss too, so that the payload can follow it directly. */
ENTRY(start)

IMAGE_MAP = 0xffffffff80000000;
LOAD_ADDRESS = 0x100000;

PHDRS {
    text PT_LOAD FLAGS(5);
    rodata PT_LOAD FLAGS(4);
    data PT_LOAD FLAGS(6);
}

SECTIONS {
    . = IMAGE_MAP + LOAD_ADDRESS;
    .text : AT(LOAD_ADDRESS) {
        image_text = .;
        KEEP(*(.start))
        *(.text .text.*)
        . = ALIGN(4096);
    } :text
    .gates : {
        image_rodata = .;
        KEEP(*(.gates))
    } :rodata
    .rodata : {
        *(.rodata .rodata.*)
        . = ALIGN(4096);
    }
    .data : {
        image_data = .;
        *(.data .data.* .bss .bss.* COMMON)
        . = ALIGN(4096);
        image_payload = .;
    } :data

    /DISCARD/ : { *(.note.* .comment .eh_frame) }
}

ASSERT(image_text == image_text_in_header, "the address differs from kernel/x86/layout.h")
ASSERT(image_payload - IMAGE_MAP <= 0x200000, "start.asm maps only so much of the kernel")
