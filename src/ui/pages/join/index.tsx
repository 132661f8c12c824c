import { Link, navigate } from '../../app/router.tsx';
import { useSession } from '../../app/session.tsx';
import { Field } from '../../kit/field.tsx';
import { Form } from '../../kit/form.tsx';
import { Gate } from '../../shell/gate.tsx';

export default function Join() {
  const { client, session, setSession } = useSession();
  const signIn = (
    <p className="small muted">
      Already have an account? <Link to="/sign-in">Sign in</Link>
    </p>
  );

  if (!location.hash) {
    return (
      <Gate title="This link is incomplete" lead="Its code, which follows a #, is missing. Copy the whole link again.">
        {signIn}
      </Gate>
    );
  }

  async function join(text: (name: string) => string): Promise<void> {
    const body = { code: location.hash.slice(1), name: text('name'), login: text('login'), password: text('password') };
    setSession(await client.call('POST /accounts', { body }));
    navigate('/', { replace: true });
  }

  return (
    <Gate
      title={session.needsOwner ? 'Make it yours' : 'You are invited'}
      lead={session.needsOwner ? "Create the owner's account. You can invite others later." : 'Create your account.'}
    >
      <Form submit="Create account" onSubmit={join}>
        <Field label="Your name" name="name" autoComplete="name" maxLength={80} required autoFocus />
        <Field
          label="Username"
          hint="No spaces. An email address will do."
          name="login"
          autoComplete="username"
          autoCapitalize="none"
          minLength={3}
          required
        />
        <Field
          label="Password"
          hint="At least 12 characters."
          name="password"
          type="password"
          autoComplete="new-password"
          minLength={12}
          required
        />
      </Form>
      {!session.needsOwner && signIn}
    </Gate>
  );
}
