/** The traits as they are stored with a call. Those that end in a colon go on with a rule's own name. */
export const TRAITS = {
  shell: "shell",
  lint: "lint",
  /** A shell call whose command was not sent, and so may have been anything. */
  unseen: "unseen",
  /** The call changes a file, whether through an edit tool or the shell. */
  edit: "edit",
  format: "format:",
  habit: "habit:",
} as const;
