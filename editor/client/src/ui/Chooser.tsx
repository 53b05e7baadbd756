import { Fragment, useEffect, useId, useState } from "react";
import type { KeyboardEvent, ReactNode } from "react";
import { Dialog } from "./Dialog";

const MOST_SHOWN = 150;

export interface Choice {
  title: string;
  detail?: string;
  aside?: string;
  group?: string;
  /** Searched, and not shown. */
  also?: string;
  icon?: ReactNode;
  choose(): void;
}

interface Props {
  title: string;
  anchor: Element | null;
  choices: Choice[];
  /** One more choice, made from what was typed. */
  typed?(text: string): Choice | undefined;
  empty?: string;
  onClose(): void;
}

function matching(choices: Choice[], query: string): Choice[] {
  const phrase = query.toLowerCase().trim();
  if (!phrase) return choices;
  const has = (text: string) => phrase.split(/\s+/).every((word) => text.toLowerCase().includes(word));
  const rank = ({ title, also }: Choice) =>
    [
      title.toLowerCase() === phrase || also === query,
      title.toLowerCase().startsWith(phrase),
      has(title),
      true,
    ].indexOf(true);
  return choices
    .filter(({ title, detail = "", also = "" }) => has(`${title} ${detail} ${also}`))
    .sort((one, other) => rank(one) - rank(other));
}

/** A list to search and choose from, by mouse or keyboard. */
export function Chooser({ title, anchor, choices, typed, empty = "Nothing matches.", onClose }: Props) {
  const [query, setQuery] = useState("");
  const [active, setActive] = useState(0);
  const id = useId();
  const extra = typed?.(query.trim());
  const shown = [...matching(choices, query).slice(0, MOST_SHOWN), ...(extra ? [extra] : [])];
  useEffect(() => {
    document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: "nearest" });
  }, [id, active]);

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: shown.length - 1 }[event.key];
    if (step !== undefined) setActive((active + step) % shown.length || 0);
    else if (event.key === "Enter") shown[active]?.choose();
    else return;
    event.preventDefault();
  }

  return (
    <Dialog title={title} className="ed-chooser" anchor={anchor} onClose={onClose}>
      <input
        type="text"
        role="combobox"
        aria-expanded
        aria-label={title}
        aria-controls={id}
        aria-activedescendant={`${id}-${active}`}
        placeholder={`${title}…`}
        value={query}
        onChange={(event) => (setQuery(event.target.value), setActive(0))}
        onKeyDown={onKeyDown}
      />
      <div role="listbox" id={id} aria-label={title}>
        {shown.map((choice, index) => (
          <Fragment key={index}>
            {!query && choice.group && choice.group !== shown[index - 1]?.group && <h3>{choice.group}</h3>}
            <div
              role="option"
              id={`${id}-${index}`}
              aria-label={choice.title}
              aria-selected={index === active}
              onClick={choice.choose}
            >
              {choice.icon}
              <div>
                <strong>{choice.title}</strong>
                {choice.detail && <span>{choice.detail}</span>}
              </div>
              {choice.aside && <small>{choice.aside}</small>}
            </div>
          </Fragment>
        ))}
        {!shown.length && <p className="ed-hint">{empty}</p>}
      </div>
    </Dialog>
  );
}
