import { useState } from "react";
import { ask, messageOf } from "../editing/server";
import { asObject, asText } from "../json/values";
import type { Control } from "../ui/controls";

export function FileInput({ label, value, onChange }: Control) {
  const [news, setNews] = useState("");
  async function upload(file: File | undefined) {
    if (!file) return;
    setNews("Uploading…");
    const form = new FormData();
    form.set("file", file);
    try {
      onChange(await ask("/editor/files", form));
      setNews("");
    } catch (error) {
      setNews(messageOf(error));
    }
  }
  const name = asText(asObject(value).name);
  return (
    <div className="ed-stack">
      <input type="file" aria-label={label} onChange={(event) => upload(event.target.files?.[0])} />
      <p className="ed-hint" role="status">
        {news || (name && `Using ${name}`)}
      </p>
    </div>
  );
}
