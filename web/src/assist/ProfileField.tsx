// The field that chooses the profile of the standard review.

import { type State, set, useStore } from "../state/store";
import { sentence } from "../ui/format";

const PROFILES = {
  focused: "One look, for faults in behaviour.",
  thorough: "Also tests, docs and design. It looks twice, so it costs more.",
};

export const profileOf = (state: State) => state.profile ?? state.results.profile;

export function ProfileField() {
  const profile = useStore(profileOf);
  return (
    <label className="wide">
      Profile
      <select value={profile} onChange={({ target }) => set({ profile: target.value })}>
        {Object.entries(PROFILES).map(([name, meaning]) => (
          <option key={name} value={name} title={meaning}>
            {sentence(name)}
          </option>
        ))}
      </select>
      <span className="muted hint">{PROFILES[profile as keyof typeof PROFILES]}</span>
    </label>
  );
}
