import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Change } from "../model/checkpoint";
import { problemText } from "../model/wording/remedy-buttons";
import { imageOf } from "../model/pages/review";
import type { Reply } from "../model/pages/review-messages";
import { formatBytes } from "../model/wording";
import type { DiffSide } from "./diff/rows";
import { ask } from "./host";

const CAPTIONS = { before: "Before", after: "After" };

interface Props {
  review: number;
  index: number;
  change: Change;
}

export function ImagePair({ review, index, change }: Props): JSX.Element | null {
  const pictures = (["before", "after"] as const).flatMap((side) => {
    const image = imageOf(change, side);
    return image ? [<Picture key={side} review={review} index={index} side={side} size={image.size} />] : [];
  });
  return pictures.length > 0 ? <div class="images">{pictures}</div> : null;
}

/** Always an `img`, in which an SVG can run no script and load nothing. */
function Picture({
  review,
  index,
  side,
  size,
}: Omit<Props, "change"> & { side: DiffSide; size: number }): JSX.Element {
  const [reply, setReply] = useState<Reply<string>>();
  const [pixels, setPixels] = useState<string>();
  const [isBroken, setIsBroken] = useState(false);
  useEffect(() => ask(review, { kind: "image", index, side }, setReply), [review, index, side]);
  return (
    <figure class={side}>
      <figcaption>
        {CAPTIONS[side]} <span class="muted">{[pixels, formatBytes(size)].filter(Boolean).join(" · ")}</span>
      </figcaption>
      <div class="picture">
        {reply && "error" in reply && (
          <p class="muted" role="alert">
            {problemText(reply.error)}
          </p>
        )}
        {isBroken && <p class="muted">It cannot be shown as an image.</p>}
        {reply && "result" in reply && !isBroken && (
          <img
            src={reply.result}
            alt={`The image ${side} the change`}
            onLoad={({ currentTarget: image }) => setPixels(`${image.naturalWidth} × ${image.naturalHeight}`)}
            onError={() => setIsBroken(true)}
          />
        )}
      </div>
    </figure>
  );
}
