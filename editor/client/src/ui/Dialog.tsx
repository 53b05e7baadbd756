import { X } from "lucide-react";
import { useLayoutEffect, useRef } from "react";
import type { ReactNode } from "react";
import { createPortal } from "react-dom";
import { IconButton } from "./controls";

const MARGIN = 12;

interface Props {
  title: string;
  className?: string;
  /** With one, it opens beside that element, and has no heading. */
  anchor?: Element | null;
  onClose(): void;
  children: ReactNode;
}

function placeBeside(dialog: HTMLDialogElement, anchor: Element): void {
  const { left, bottom } = anchor.getBoundingClientRect();
  const within = (wanted: number, room: number) => `${Math.max(MARGIN, Math.min(wanted, room - MARGIN))}px`;
  dialog.style.margin = "0";
  dialog.style.left = within(left, innerWidth - dialog.offsetWidth);
  dialog.style.top = within(bottom + 6, innerHeight - dialog.offsetHeight);
}

export function Dialog({ title, className = "", anchor, onClose, children }: Props) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current!;
    dialog.showModal();
    dialog.querySelector<HTMLElement>("input, textarea")?.focus();
    if (anchor && anchor !== document.body) placeBeside(dialog, anchor);
    // Closing it gives the focus back to where it was.
    return () => dialog.close();
  }, [anchor]);
  return createPortal(
    <dialog
      ref={ref}
      className={`ed ed-dialog ${className}`}
      aria-label={title}
      onCancel={(event) => {
        event.preventDefault();
        event.stopPropagation();
        onClose();
      }}
      onClick={(event) => anchor !== undefined && event.target === ref.current && onClose()}
    >
      {anchor === undefined && (
        <header>
          <h2>{title}</h2>
          <IconButton icon={X} label="Close" onClick={onClose} />
        </header>
      )}
      {children}
    </dialog>,
    document.body,
  );
}
