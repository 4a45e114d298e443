/* Extended attributes. */
#pragma once

struct inode;

/* As struct file_extension has it. */
void attributes_forget(const struct inode *file);
