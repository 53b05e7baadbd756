import { entriesOf, isObject } from "../json/values";
import type { Maybe } from "../json/values";
import { valueInWords } from "../language/wording";

const MOST_ITEMS = 30;
const LONGEST_TEXT = 4000;

export function ValueView({ value }: { value: Maybe }) {
  if (typeof value === "string" && value) {
    return (
      <span className="ed-value">
        {value.length > LONGEST_TEXT ? `${value.slice(0, LONGEST_TEXT)}…` : value}
      </span>
    );
  }
  if (Array.isArray(value) && value.length) {
    return (
      <ol className="ed-value">
        {value.slice(0, MOST_ITEMS).map((item, index) => (
          <li key={index}>
            <ValueView value={item} />
          </li>
        ))}
        {value.length > MOST_ITEMS && <li>and {value.length - MOST_ITEMS} more</li>}
      </ol>
    );
  }
  if (!isObject(value) || !entriesOf(value).length)
    return <span className="ed-value">{valueInWords(value)}</span>;
  return (
    <dl className="ed-value">
      {entriesOf(value).map(([name, member]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>
            <ValueView value={member} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
